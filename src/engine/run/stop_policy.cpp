#include "src/engine/run/stop_policy.hpp"

#include <algorithm>
#include <array>

#include "src/engine/setup/schedule.hpp"

namespace tessera {

// Setting up has read or written all atoms, so the time that it took is a bound on the time that a checkpoint takes.
StopPolicy::StopPolicy(const World& world, const RunSettings& settings, std::int64_t step, int rebuild_interval)
    : world_(world),
      job_start_(settings.job_start),
      max_seconds_(settings.max_seconds),
      stop_requested_(settings.stop_requested),
      stop_file_(settings.stop_file),
      seconds_to_stop_(seconds_since(settings.job_start)),
      rebuild_interval_(rebuild_interval),
      last_step_(step),
      next_poll_(next_multiple(step, rebuild_interval)) {}

StopReason StopPolicy::poll(std::int64_t step, bool output_failed) {
  constexpr double usable_share = 0.99;
  constexpr double slow_step = 1e-3;  // seconds. mpirun allows one second between SIGTERM and SIGKILL.
  const double gap = seconds_since(last_poll_);
  const bool slow = gap > slow_step * static_cast<double>(step - last_step_);
  longest_gap_ = std::max(longest_gap_, gap);
  last_poll_ = Clock::now();
  last_step_ = step;

  StopReason reason = StopReason::none;
  if (max_seconds_ && seconds_since(job_start_) + 2 * longest_gap_ + seconds_to_stop_ > usable_share * *max_seconds_) {
    reason = StopReason::wall_time;
  }
  if (stop_file_.take_request()) reason = StopReason::stop_file;
  if (stop_requested_ && stop_requested_()) reason = StopReason::signal;
  if (output_failed) reason = StopReason::output_failed;

  std::array<std::int64_t, 2> votes = {static_cast<std::int64_t>(reason), slow ? 1 : 0};
  world_.reduce(votes, Reduction::max);
  next_poll_ = next_multiple(step, votes[1] != 0 ? rebuild_interval_ : schedule_period);
  return static_cast<StopReason>(votes[0]);
}

}  // namespace tessera
