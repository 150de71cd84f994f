// Finding the functions that a loaded library imports, and making it call ours in their place.
#pragma once

#include <dlfcn.h>

#include <map>
#include <string_view>

struct link_map;

namespace tessera {

/// Looks in the library and in those that it needs. `function` becomes null if none has the name.
template <class Function>
void find_function(void* library, Function& function, const char* name) {
  function = reinterpret_cast<Function>(dlsym(library, name));
}

/// Rewrites the library's table of imported addresses, which affects no other library. `replacements` are by the
/// imported name. Throws InputError if the table cannot be written.
void replace_imports(const link_map& library, const std::map<std::string_view, void*>& replacements);

}  // namespace tessera
