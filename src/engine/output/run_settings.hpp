// How long a run lasts, and where it writes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "src/engine/checkpoint/identity.hpp"
#include "src/engine/runtime/clock.hpp"
#include "src/engine/runtime/stop_file.hpp"

namespace tessera {

struct RunSettings {
  std::int64_t steps = 0;  // the total to reach
  std::filesystem::path prefix;
  std::int64_t checkpoint_every = 0;  // zero for only the first and the last step
  std::optional<double> max_seconds;  // of wall time, counted from `job_start`
  Clock::time_point job_start = Clock::now();
  std::function<bool()> stop_requested;  // may be empty; see `Job`
  StopFile stop_file;                    // watched by the root
  bool progress_bar = false;
  RunIdentity identity;
  std::filesystem::path ensemble_checkpoint;  // empty unless the run is a replica, whose checkpoint is a part of this

  std::filesystem::path file(const std::string& extension) const { return prefix.string() + '.' + extension; }
  std::filesystem::path checkpoint() const { return ensemble_checkpoint.empty() ? file("chk") : ensemble_checkpoint; }
};

}  // namespace tessera
