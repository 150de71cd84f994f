// An input file in memory. Parsers take a Source, so tests and fuzzers need no files.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <new>
#include <string>
#include <string_view>

#include "core/error.hpp"

namespace tessera {

/// The most that one file may hold once unpacked. A prmtop of ten million atoms has about half of it.
inline constexpr std::size_t max_file_bytes = std::size_t{4} << 30;

struct Source {
  std::string name;  // as messages show it
  std::string bytes;
};

/// Reads a plain or gzipped file, without its UTF-8 byte order mark. Throws InputError, naming the file and the cause.
/// A large file is measured before memory is taken for it, and `check_start`, which may throw, sees how it starts.
Source load_file(const std::filesystem::path& path, std::size_t max_bytes = max_file_bytes,
                 const std::function<void(std::string_view)>& check_start = {});

/// Returns `read()`. If memory runs out meanwhile, the file is too large for this job, which is an InputError.
template <class Read>
auto within_memory(const std::filesystem::path& path, const Read& read) {
  try {
    return read();
  } catch (const std::bad_alloc&) {
    throw InputError(path.string() + ": reading it takes more memory than this process may have");
  }
}

}  // namespace tessera
