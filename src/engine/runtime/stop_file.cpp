#include "src/engine/runtime/stop_file.hpp"

#include <chrono>
#include <system_error>
#include <utility>

namespace tessera {
namespace {

namespace fs = std::filesystem;

std::optional<fs::file_time_type> time_of_change(const fs::path& path) {
  std::error_code missing;
  const fs::file_time_type time = fs::last_write_time(path, missing);
  return missing ? std::nullopt : std::optional(time);
}

}  // namespace

StopFile::StopFile(fs::path path) : path_(std::move(path)), known_time_(time_of_change(path_)) {}

bool StopFile::take_request() {
  if (path_.empty() || Clock::now() < next_look_) return false;
  next_look_ = Clock::now() + std::chrono::seconds(1);
  // The file's times are compared only with each other, since a file server's clock may differ from this host's.
  const auto earlier = std::exchange(known_time_, time_of_change(path_));
  if (!known_time_ || known_time_ == earlier) return false;
  if (std::error_code ignored; fs::file_size(path_, ignored) == 0) fs::remove(path_, ignored);
  return true;
}

}  // namespace tessera
