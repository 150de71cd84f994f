// An input file in memory. Parsers take a Source, so tests and fuzzers need no files.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace tessera {

/// The most that one file may hold once unpacked. A prmtop of ten million atoms has about half of it.
inline constexpr std::size_t max_file_bytes = std::size_t{4} << 30;

struct Source {
  std::string name;  // as messages show it
  std::string bytes;
};

/// Reads a plain or gzipped file, without its UTF-8 byte order mark. Throws InputError, naming the file and the cause.
Source load_file(const std::filesystem::path& path, std::size_t max_bytes = max_file_bytes);

}  // namespace tessera
