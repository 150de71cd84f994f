#include "src/formats/output/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace tessera {
namespace {

[[noreturn]] void fail_to_write(const std::filesystem::path& path) {
  const std::string cause = std::generic_category().message(errno);
  throw OutputError(fmt::format("cannot write {}: {}", path.string(), cause));
}

}  // namespace

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail();
}

OutputFile::~OutputFile() { ::close(descriptor_); }

std::int64_t OutputFile::size() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) fail();
  return status.st_size;
}

void OutputFile::read(std::int64_t offset, std::span<char> bytes) const {
  if (::pread(descriptor_, bytes.data(), bytes.size(), offset) != std::ssize(bytes)) fail();
}

void OutputFile::append(std::span<const std::byte> bytes) { overwrite(size(), bytes); }

void OutputFile::overwrite(std::int64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail();
    bytes = bytes.subspan(written);
    offset += written;
  }
}

void OutputFile::cut_back(std::int64_t size) {
  if (size != this->size() && ::ftruncate(descriptor_, size) != 0) fail();
}

void OutputFile::sync() {
  if (::fsync(descriptor_) != 0 && errno != EINVAL) fail();  // EINVAL: a device, with nothing to sync
}

void OutputFile::fail() const { fail_to_write(path_); }

void rename_durably(const std::filesystem::path& from, const std::filesystem::path& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) fail_to_write(to);
  // Some network file systems cannot sync a folder; they have already committed the rename.
  const int folder = ::open(std::filesystem::absolute(to).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  ::fsync(folder);
  ::close(folder);
}

}  // namespace tessera
