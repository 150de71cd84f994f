#include "src/formats/frames/frame_reader.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "src/formats/frames/formats.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {

struct Unmap {
  std::size_t size;
  void operator()(char* first) const { munmap(first, size); }
};
using Mapping = std::unique_ptr<char, Unmap>;

Mapping map_file(const std::filesystem::path& path) {
  const Place file{path.native()};
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  if (error) file.fail("cannot open: " + error.message());
  if (size == 0) file.fail("the file is empty");
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* const first = descriptor < 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  error.assign(errno, std::generic_category());
  if (descriptor >= 0) close(descriptor);
  if (first == MAP_FAILED) file.fail("cannot open: " + error.message());
  return {static_cast<char*>(first), {size}};
}

/// Owns the bytes that a reader borrows.
class FileFrames final : public FrameReader {
 public:
  FileFrames(const std::filesystem::path& path, std::int64_t atoms) : mapping_(map_file(path)) {
    std::string_view bytes(mapping_.get(), mapping_.get_deleter().size);
    if (constexpr std::string_view gzip = "\x1F\x8B"; bytes.starts_with(gzip))
      bytes = unpacked_ = load_file(path).bytes;
    reader_ = read_frames({path.string(), bytes, atoms});
  }

  std::optional<StoredFrame> next() override { return reader_->next(); }
  bool is_cut_off() const override { return reader_->is_cut_off(); }

 private:
  Mapping mapping_;
  std::string unpacked_;
  std::unique_ptr<FrameReader> reader_;
};

}  // namespace

void FrameSource::require_atoms(std::int64_t count) const {
  if (count != atoms) Place{name}.fail(fmt::format("its frames have {} atoms, and the system has {}", count, atoms));
}

std::unique_ptr<FrameReader> read_frames(const FrameSource& source) {
  for (const auto read : {read_dcd_frames, read_xtc_frames, read_trr_frames, read_netcdf_frames}) {
    if (std::unique_ptr<FrameReader> reader = read(source)) return reader;
  }
  Place{source.name}.fail("not a DCD, XTC, TRR or NetCDF trajectory");
}

std::unique_ptr<FrameReader> open_frames(const std::filesystem::path& path, std::int64_t atoms) {
  return std::make_unique<FileFrames>(path, atoms);
}

}  // namespace tessera
