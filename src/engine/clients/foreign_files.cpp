#include "src/engine/clients/foreign_files.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <optional>
#include <sstream>

#include "src/formats/output/file.hpp"

namespace tessera {
namespace {

namespace fs = std::filesystem;

/// Of the last bytes before `size`. Nothing if the file is missing or shorter.
std::optional<std::uint64_t> checksum_before(const fs::path& path, std::int64_t size) {
  std::string tail(std::min<std::int64_t>(size, 4096), '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(size - std::ssize(tail)).read(tail.data(), std::ssize(tail))) return {};
  return crc32_z(0, reinterpret_cast<const Bytef*>(tail.data()), tail.size());
}

}  // namespace

FileSet files_open_for_writing() {
  FileSet found;
  for (const fs::directory_entry& link : fs::directory_iterator("/proc/self/fd")) {
    std::error_code closed;
    // A link's permissions are the mode in which its file was opened.
    const bool writes = (link.symlink_status(closed).permissions() & fs::perms::owner_write) != fs::perms::none;
    const fs::path target = fs::read_symlink(link, closed);
    if (writes && fs::is_regular_file(target, closed)) found.insert(fs::proximate(target));
  }
  return found;
}

std::string mark_files(const FileSet& files) {
  std::ostringstream marks;
  for (const fs::path& path : files) {
    if (!fs::exists(path)) continue;
    OutputFile file(path);
    file.sync();
    marks << path << ' ' << file.size() << ' ' << checksum_before(path, file.size()).value_or(0) << '\n';
  }
  return marks.str();
}

std::vector<fs::path> cut_back_files(std::string_view marks) {
  std::vector<fs::path> changed;
  std::istringstream lines{std::string(marks)};
  fs::path path;
  std::int64_t size = 0;
  for (std::uint64_t checksum = 0; lines >> path >> size >> checksum;) {
    if (checksum_before(path, size) == checksum) {
      OutputFile(path).cut_back(size);
    } else {
      changed.push_back(path);
    }
  }
  return changed;
}

}  // namespace tessera
