#include "src/formats/source.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <cerrno>
#include <memory>
#include <system_error>

#include "src/formats/read_once.hpp"
#include "src/formats/read_watch.hpp"

namespace tessera {
namespace {

/// This much of any file is read without knowing its size.
constexpr std::size_t small_file_bytes = std::size_t{128} << 20;
/// Enough to tell every format.
constexpr std::size_t start_bytes = std::size_t{16} << 20;
/// Real input packs by up to about 350, and a run of one character by 1,000.
constexpr std::size_t max_packing = 512;

/// The unpacked bytes of a plain or gzipped file, a block at a time.
class Blocks {
 public:
  explicit Blocks(const std::filesystem::path& path) : path_(path), file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) fail("cannot open: " + std::generic_category().message(errno));
  }

  /// Empty at the end. Valid until the next call.
  std::string_view next() {
    const int count = gzread(file_.get(), block_.data(), block_.size());
    // Newer versions of zlib report a cut-off file only along with its last bytes, so ask after every block.
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) fail("cannot read: " + std::generic_category().message(errno));
    if (status != Z_OK) fail("the gzip data is damaged or cut off");
    return std::string_view(block_).substr(0, count);
  }

  bool is_packed() const { return gzdirect(file_.get()) == 0; }

  void require_within(std::size_t size, std::size_t max_bytes) const {
    if (size > max_bytes) fail(fmt::format("holds more than the limit of {} MiB", max_bytes >> 20));
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", path_.string(), cause));
  }

 private:
  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  std::string block_ = std::string(std::size_t{1} << 18, '\0');
};

/// The unpacked size of a regular file, found without keeping its bytes. Zero for a pipe, which reads only once.
std::size_t measure(const std::filesystem::path& path, std::size_t max_bytes) {
  std::error_code not_regular;
  const std::size_t stored = std::filesystem::file_size(path, not_regular);
  if (not_regular) return 0;
  Blocks blocks(path);
  blocks.require_within(stored, max_bytes);
  if (!blocks.is_packed()) return stored;
  std::size_t size = 0;
  while (const std::size_t count = blocks.next().size()) {
    size += count;
    blocks.require_within(size, max_bytes);
    if (size > small_file_bytes + max_packing * stored) {
      blocks.fail(fmt::format("unpacks to over {} times its size, as no real input does", max_packing));
    }
  }
  return size;
}

std::string unpack(const std::filesystem::path& path, std::size_t max_bytes,
                   const std::function<void(std::string_view)>& check_start) {
  Blocks blocks(path);
  std::string bytes;
  std::string_view block = blocks.next();
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; block.starts_with(mark)) block.remove_prefix(mark.size());
  for (; !block.empty(); block = blocks.next()) {
    const std::size_t size = bytes.size() + block.size();
    blocks.require_within(size, max_bytes);
    if (bytes.size() <= small_file_bytes && size > small_file_bytes) {
      if (check_start) check_start(std::string_view(bytes).substr(0, start_bytes));
      bytes.reserve(measure(path, max_bytes));
    }
    bytes.append(block);
  }
  return bytes;
}

}  // namespace

Source load_file(const std::filesystem::path& path, std::size_t max_bytes,
                 const std::function<void(std::string_view)>& check_start) {
  Source source = within_memory(path, [&] {
    return Source{path.string(), read_once("bytes", path, [&] { return unpack(path, max_bytes, check_start); })};
  });
  ReadWatch::report(path);
  return source;
}

}  // namespace tessera
