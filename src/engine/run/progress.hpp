// Showing how far a run has come.
#pragma once

#include <cstdint>
#include <optional>

#include "src/engine/dynamics/simulation.hpp"
#include "src/engine/output/run_settings.hpp"
#include "src/engine/runtime/log.hpp"

namespace tessera {

/// A bar on a terminal, and otherwise a line now and then. The log file always gets the lines.
class Progress {
 public:
  Progress(Log& log, const RunSettings& settings, std::int64_t first_step, double dt)
      : log_(log), bar_(settings.progress_bar), first_step_(first_step), last_step_(settings.steps), dt_(dt) {}

  /// Cheap unless something is due to be shown. The temperature and pressure are those of `seen`.
  void update(std::int64_t step, const std::optional<Observation>& seen = {});
  /// In ns/day since this object was made.
  double speed(std::int64_t step) const { return ns_per_day(step - first_step_, dt_, seconds_since(start_)); }

 private:
  Log& log_;
  bool bar_;
  std::int64_t first_step_, last_step_;
  double dt_;
  Clock::time_point start_ = Clock::now();
  double next_bar_ = 0, next_line_ = 5;  // seconds from the start
};

}  // namespace tessera
