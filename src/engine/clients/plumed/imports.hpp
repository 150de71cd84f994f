// Making a loaded library call our functions in place of some that it imports.
#pragma once

#include <map>
#include <string_view>

struct link_map;

namespace tessera {

/// Rewrites the library's table of imported addresses, which affects no other library. `replacements` are by the
/// imported name. Throws InputError if the table cannot be written.
void replace_imports(const link_map& library, const std::map<std::string_view, void*>& replacements);

}  // namespace tessera
