#include "src/engine/runtime/content_mark.hpp"

#include <zlib.h>

#include <algorithm>
#include <fstream>
#include <span>
#include <string>

#include "src/engine/runtime/existing_files.hpp"

namespace tessera {
namespace {

/// `read(offset, bytes)` fills the bytes.
template <class Read>
ContentMark make_mark(std::int64_t from, std::int64_t size, const Read& read) {
  constexpr std::int64_t block_bytes = 1 << 16, blocks = 64;
  const std::int64_t stride = std::max(block_bytes, (size - from - block_bytes) / (blocks - 1));
  ContentMark mark{from, size};
  std::string bytes;
  for (std::int64_t block = 0; block < blocks && from + block * stride < size; ++block) {
    const std::int64_t offset = block + 1 < blocks ? from + block * stride : size - block_bytes;
    bytes.assign(std::min(block_bytes, size - offset), '\0');
    read(offset, std::span(bytes));
    mark.checksum = checksum_of(bytes, mark.checksum);
  }
  return mark;
}

ContentMark mark_of_range(const std::filesystem::path& path, std::int64_t from, std::int64_t size) {
  if (size == 0) return {from, size};
  std::ifstream file(path, std::ios::binary);
  return make_mark(from, size, [&](std::int64_t offset, std::span<char> bytes) {
    file.seekg(offset).read(bytes.data(), std::ssize(bytes));
  });
}

}  // namespace

ContentMark mark_of(const OutputFile& file, std::int64_t from) {
  return make_mark(from, file.size(), [&](std::int64_t offset, std::span<char> bytes) { file.read(offset, bytes); });
}

ContentMark mark_of(const std::filesystem::path& path) { return mark_of_range(path, 0, size_on_disk(path)); }

bool starts_as_marked(const std::filesystem::path& path, const ContentMark& mark) {
  return size_on_disk(path) >= mark.size && mark_of_range(path, mark.from, mark.size) == mark;
}

std::uint64_t checksum_of(std::string_view bytes, std::uint64_t earlier) {
  return bytes.empty() ? earlier : crc32_z(earlier, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace tessera
