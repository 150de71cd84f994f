#include "src/formats/source.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <cerrno>
#include <memory>
#include <string_view>
#include <system_error>

#include "core/error.hpp"

namespace tessera {

Source load_file(const std::filesystem::path& path, std::size_t max_bytes) {
  Source source{path.string(), {}};
  const auto failure = [&](std::string_view cause) { return InputError(fmt::format("{}: {}", source.name, cause)); };
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw failure("cannot open: " + std::generic_category().message(errno));

  std::string chunk(std::size_t{1} << 18, '\0');
  for (int count = 0; (count = gzread(file.get(), chunk.data(), chunk.size())) > 0;) {
    if (source.bytes.size() + count > max_bytes) {
      throw failure(fmt::format("holds more than the limit of {} MiB", max_bytes >> 20));
    }
    source.bytes.append(chunk, 0, count);
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status == Z_ERRNO) throw failure("cannot read: " + std::generic_category().message(errno));
  if (status != Z_OK) throw failure("the gzip data is damaged or cut off");

  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; source.bytes.starts_with(mark)) {
    source.bytes.erase(0, mark.size());
  }
  return source;
}

}  // namespace tessera
