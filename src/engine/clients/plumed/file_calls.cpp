#include "src/engine/clients/plumed/file_calls.hpp"

#include <dlfcn.h>
#include <link.h>
#include <zlib.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "src/engine/clients/plumed/imports.hpp"

namespace tessera {
namespace {

/// The functions of the library's own C library and zlib. The program's copies of them must not touch its streams.
struct {
  void* (*open)(const char*, const char*);
  long (*tell)(void*);
  int (*close)(void*);
  int (*rename)(const char*, const char*);
  void* (*open_compressed)(const char*, const char*);
  int (*flush_compressed)(void*, int);
  int (*close_compressed)(void*);
} originals;

thread_local FileCalls* current = nullptr;

bool only_reads(std::string_view mode) { return mode.starts_with('r') && mode.find('+') == std::string_view::npos; }

}  // namespace

struct FileCalls::Replacements {
  static const char* target(const char* path, const char* mode) {
    return only_reads(mode) || current->gate_.may_write(path, *mode != 'w') ? path : "/dev/null";
  }

  static void* open(const char* path, const char* mode) {
    if (current == nullptr) return originals.open(path, mode);
    void* stream = originals.open(target(path, mode), mode);
    if (stream != nullptr && only_reads(mode)) current->reading_[stream] = path;
    return stream;
  }

  static int close(void* stream) {
    if (current != nullptr) {
      // A file that is closed at its first byte was opened only to see whether it exists.
      const auto read = current->reading_.extract(stream);
      if (read && originals.tell(stream) > 0) current->gate_.has_read(read.mapped());
    }
    return originals.close(stream);
  }

  static int rename(const char* from, const char* to) {
    return current == nullptr || current->gate_.may_rename(from) ? originals.rename(from, to) : 0;
  }

  static void* open_compressed(const char* path, const char* mode) {
    if (current == nullptr) return originals.open_compressed(path, mode);
    void* stream = originals.open_compressed(target(path, mode), mode);
    if (stream != nullptr && only_reads(mode)) current->reading_[stream] = path;
    if (stream != nullptr && !only_reads(mode)) current->compressing_.insert(stream);
    return stream;
  }

  static int close_compressed(void* stream) {
    if (current != nullptr) {
      if (const auto read = current->reading_.extract(stream)) current->gate_.has_read(read.mapped());
      current->compressing_.erase(stream);
    }
    return originals.close_compressed(stream);
  }
};

void FileCalls::intercept(void* library) {
  find_function(library, originals.open, "fopen");
  find_function(library, originals.tell, "ftell");
  find_function(library, originals.close, "fclose");
  find_function(library, originals.rename, "rename");
  find_function(library, originals.open_compressed, "gzopen");
  find_function(library, originals.flush_compressed, "gzflush");
  find_function(library, originals.close_compressed, "gzclose");
  const std::map<std::string_view, void*> replacements = {
      {"fopen", reinterpret_cast<void*>(Replacements::open)},
      {"fopen64", reinterpret_cast<void*>(Replacements::open)},
      {"fclose", reinterpret_cast<void*>(Replacements::close)},
      {"rename", reinterpret_cast<void*>(Replacements::rename)},
      {"gzopen", reinterpret_cast<void*>(Replacements::open_compressed)},
      {"gzopen64", reinterpret_cast<void*>(Replacements::open_compressed)},
      {"gzclose", reinterpret_cast<void*>(Replacements::close_compressed)}};

  link_map* loaded = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
  replace_imports(*loaded, replacements);
  // Its file streams make their calls from its C++ library.
  for (const link_map* next = loaded->l_next; next != nullptr; next = next->l_next) {
    if (std::string_view(next->l_name).find("/libstdc++.") != std::string_view::npos)
      replace_imports(*next, replacements);
  }
}

FileCalls::Scope::Scope(FileCalls& calls) : outer_(std::exchange(current, &calls)) {}

FileCalls::Scope::~Scope() { current = outer_; }

bool FileCalls::finish_compressed() const {
  return std::ranges::all_of(compressing_,
                             [](void* stream) { return originals.flush_compressed(stream, Z_FINISH) == Z_OK; });
}

}  // namespace tessera
