// Deciding, on all ranks at one step, that a run must stop early.
#pragma once

#include <cstdint>
#include <optional>

#include "comm/world.hpp"
#include "src/engine/output/run_settings.hpp"

namespace tessera {

/// In order of precedence.
enum class StopReason : std::uint8_t { none, wall_time, stop_file, signal, output_failed };

/// Completes "Stopped by".
inline const char* describe(StopReason reason) {
  if (reason == StopReason::stop_file) return "the stop file";
  return reason == StopReason::signal ? "a signal" : "max-hours";
}

/// The step at which a run stops and resumes cannot change its results, so the decision may depend on the wall time.
class StopPolicy {
 public:
  /// Borrows `world`.
  StopPolicy(const World& world, const RunSettings& settings, std::int64_t step, int rebuild_interval);

  /// The step of the next `poll`: every 100 where steps are fast, and every rebuild where they are slow.
  std::int64_t next_poll() const { return next_poll_; }
  /// Collective.
  StopReason poll(std::int64_t step, bool output_failed);

 private:
  const World& world_;
  Clock::time_point job_start_, last_poll_ = Clock::now();
  std::optional<double> max_seconds_;
  std::function<bool()> stop_requested_;
  StopFile stop_file_;
  double seconds_to_stop_;  // an allowance for the last checkpoint
  double longest_gap_ = 0;  // seconds between polls
  int rebuild_interval_;
  std::int64_t last_step_, next_poll_;
};

}  // namespace tessera
