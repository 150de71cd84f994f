#include "src/engine/runtime/existing_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "core/error.hpp"

namespace tessera {

namespace fs = std::filesystem;

fs::path place_of(const fs::path& path) {
  constexpr int most_links = 40;
  std::error_code failed;
  fs::path place = fs::absolute(path, failed);
  for (int link = 0; link < most_links && fs::is_symlink(place, failed); ++link) {
    place = place.parent_path() / fs::read_symlink(place, failed);
  }
  const fs::path canonical = fs::weakly_canonical(place, failed);
  return failed ? place : canonical;
}

std::int64_t size_on_disk(const fs::path& path) {
  std::error_code missing;
  const std::uintmax_t size = fs::file_size(path, missing);
  return missing ? 0 : static_cast<std::int64_t>(size);
}

std::string read_start(const fs::path& path, std::size_t most) {
  std::string bytes(std::min<std::size_t>(size_on_disk(path), most), '\0');
  if (!bytes.empty())
    bytes.resize(std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

fs::path backup_name(const fs::path& path) {
  for (int number = 1;; ++number) {
    fs::path backup = path;
    backup.replace_extension(fmt::format("backup{}{}", number, path.extension().string()));
    if (std::error_code missing; !fs::exists(fs::symlink_status(backup, missing))) return backup;
  }
}

void move_to_backup(const fs::path& path, const std::string& reason, Log& log) {
  if (size_on_disk(path) == 0) return;
  const fs::path backup = backup_name(path);
  rename_durably(path, backup);
  log.line(fmt::format("{} {}, and is kept as {}", path.string(), reason, backup.string()));
}

void copy_to_backup(const fs::path& path, const std::string& reason, Log& log) {
  const fs::path backup = backup_name(path);
  if (std::error_code error; !fs::copy_file(path, backup, error)) {
    throw OutputError(fmt::format("cannot write {}: {}", backup.string(), error.message()));
  }
  log.line(fmt::format("{} {}, and is kept as {}", path.string(), reason, backup.string()));
}

}  // namespace tessera
