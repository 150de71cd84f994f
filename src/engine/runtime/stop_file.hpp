// A way to stop a run that needs no help from its launcher: the user touches a file.
#pragma once

#include <filesystem>
#include <optional>

#include "src/engine/runtime/clock.hpp"

namespace tessera {

class StopFile {
 public:
  /// One that never asks for a stop.
  StopFile() = default;
  /// A file that is already there was meant for an earlier job, and counts only if it is touched again.
  explicit StopFile(std::filesystem::path path);

  /// Whether the file has been made or touched since. An empty file is then removed, while one with content is left to
  /// its owner. To spare a shared file system, this looks at most once a second.
  bool take_request();

 private:
  std::filesystem::path path_;
  std::optional<std::filesystem::file_time_type> known_time_;
  Clock::time_point next_look_;
};

}  // namespace tessera
