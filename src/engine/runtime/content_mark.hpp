// Recognising a file by its content, at a cost that does not grow with its size.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "src/formats/output/file.hpp"

namespace tessera {

/// Describes the bytes from `from` up to `size`: all of them up to 4 MiB, and beyond that 64 blocks that are spread
/// evenly from the first byte to the last. Checkpoints store it as it lies in memory.
struct ContentMark {
  std::int64_t from = 0, size = 0;
  std::uint64_t checksum = 0;

  bool operator==(const ContentMark&) const = default;
};

/// The mark of the file as it is now. `from` leaves out a header that changes as the file grows.
ContentMark mark_of(const OutputFile& file, std::int64_t from = 0);
ContentMark mark_of(const std::filesystem::path& path);

/// Whether the file holds the marked bytes. More may follow them.
bool starts_as_marked(const std::filesystem::path& path, const ContentMark& mark);

/// CRC-32, which may go on from that of earlier bytes.
std::uint64_t checksum_of(std::string_view bytes, std::uint64_t earlier = 0);

}  // namespace tessera
