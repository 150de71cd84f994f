#include "src/formats/includes.hpp"

#include <fmt/format.h>

#include "src/formats/read_once.hpp"

namespace tessera {

std::optional<Source> load_if_present(const std::filesystem::path& path) {
  for (const char* suffix : {"", ".gz"}) {
    const std::filesystem::path candidate = path.string() + suffix;
    if (input_file_type(candidate) == std::filesystem::file_type::regular) return load_file(candidate);
  }
  return std::nullopt;
}

const Source* Includes::open(const std::filesystem::path& path, const Place& from, int depth) {
  const std::filesystem::path key = path.lexically_normal();
  auto file = files_.find(key);
  if (file == files_.end()) {
    std::optional<Source> loaded = loader_(path);
    if (!loaded) return nullptr;
    admit(*loaded);
    file = files_.emplace(key, std::move(*loaded)).first;
  }
  if (depth >= max_depth) from.fail(fmt::format("files are nested over {} deep; does one include itself?", max_depth));
  if (++count_ > max_count) from.fail(fmt::format("more than {} files are included", max_count));
  spend(file->second.bytes.size(), from);
  return &file->second;
}

void Includes::spend(std::size_t bytes, const Place& place) {
  bytes_left_ -= static_cast<std::int64_t>(bytes);
  if (bytes_left_ < 0) place.fail(fmt::format("the input expands to over {} times its size", max_growth));
}

}  // namespace tessera
