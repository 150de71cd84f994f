#include "src/engine/stop_policy.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "src/engine/simulation.hpp"

namespace tessera {
namespace {

std::atomic<bool> signalled = false;

}  // namespace

void catch_stop_signals() {
  for (const int number : {SIGTERM, SIGUSR1, SIGINT}) {
    struct sigaction action {};
    action.sa_handler = [](int) { signalled = true; };
    action.sa_flags = SA_RESTART | (number == SIGINT ? static_cast<int>(SA_RESETHAND) : 0);
    sigaction(number, &action, nullptr);
  }
}

// Setting up has read or written all atoms, so it bounds the time of a checkpoint.
StopPolicy::StopPolicy(const World& world, const RunSettings& settings, std::int64_t step, int rebuild_interval)
    : world_(world),
      job_start_(settings.job_start),
      max_seconds_(settings.max_seconds),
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
  if (signalled) reason = StopReason::signal;
  if (output_failed) reason = StopReason::output_failed;

  std::array<std::int64_t, 2> votes = {static_cast<std::int64_t>(reason), slow ? 1 : 0};
  world_.reduce(votes, Reduction::max);
  next_poll_ = next_multiple(step, votes[1] != 0 ? rebuild_interval_ : schedule_period);
  return static_cast<StopReason>(votes[0]);
}

}  // namespace tessera
