#include "src/engine/run/bench.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "src/engine/dynamics/other_states.hpp"
#include "src/engine/runtime/clock.hpp"

namespace tessera {
namespace {

/// With the evaluations that a run reports, or without any if `energy_every` is negative.
void take_steps(Simulation& simulation, std::int64_t count, std::int64_t energy_every) {
  const std::int64_t last = simulation.step() + count;
  const std::optional<LambdaSchedule>& schedule = simulation.problem().physics.alchemy;
  const std::int64_t dhdl_every = schedule && energy_every >= 0 ? schedule->report_every : 0;
  while (simulation.step() < last) {
    std::int64_t step = std::min(last, next_multiple(simulation.step(), schedule_period));
    for (const std::int64_t every : {energy_every, dhdl_every}) {
      if (every > 0) step = std::min(step, next_multiple(simulation.step(), every));
    }
    simulation.advance_to(step);
    if (falls_on(step, dhdl_every)) respond_to_schedule(simulation, true);
    if (falls_on(step, energy_every)) {
      simulation.observe();
    } else {
      simulation.check();
    }
  }
}

std::vector<StepTimings::Rank> gather_ranks(const World& world, const Profile& mine) {
  std::string text = fmt::format("{} {} {} {} {} {}", peak_host_mib(), mine.bytes_sent, mine.messages_sent, mine.work,
                                 mine.boundary_work, mine.device_bytes);
  for (const Profile::Phase& phase : mine.phases) text += fmt::format(" {} {}\n", phase.seconds, phase.name);
  std::vector<StepTimings::Rank> ranks;
  for (const std::string& received : world.all_gather(text)) {
    std::istringstream in(received);
    auto& [profile, peak] = ranks.emplace_back();
    in >> peak >> profile.bytes_sent >> profile.messages_sent >> profile.work >> profile.boundary_work >>
        profile.device_bytes;
    for (Profile::Phase phase; std::getline(in >> phase.seconds >> std::ws, phase.name);) {
      profile.phases.push_back(phase);
    }
  }
  return ranks;
}

StepTimings time_steps(Simulation& simulation, std::int64_t steps, std::int64_t energy_every) {
  const World& world = simulation.world();
  StepTimings result = plan_timings(steps, simulation.geometry().layout.migration_interval);
  if (energy_every > 0) simulation.observe();
  take_steps(simulation, result.warm_up_steps, energy_every);

  world.barrier();
  const Clock::time_point start = Clock::now();
  take_steps(simulation, steps, energy_every);
  result.seconds = std::ranges::max(world.all_gather(seconds_since(start)));
  return result;
}

}  // namespace

double StepTimings::imbalance() const {
  double total = 0, greatest = 0;
  for (const Rank& rank : ranks) {
    total += rank.profile.work;
    greatest = std::max(greatest, rank.profile.work);
  }
  return total > 0 ? greatest * static_cast<double>(ranks.size()) / total - 1 : 0;
}

StepTimings plan_timings(std::int64_t steps, int migration_interval) {
  const auto in_whole_intervals = [&](std::int64_t count) { return next_multiple(count - 1, migration_interval); };
  return {.warm_up_steps = in_whole_intervals(std::clamp<std::int64_t>(steps / 5, 2L * migration_interval, 1000)),
          .steps = steps,
          .profiled_steps = in_whole_intervals(std::min<std::int64_t>(steps, schedule_period))};
}

void add_profile(const World& world, Simulation& simulation, StepTimings& timings) {
  Backend& backend = simulation.backend();
  backend.start_profile();
  take_steps(simulation, timings.profiled_steps, -1);
  timings.ranks = gather_ranks(world, backend.stop_profile());
  timings.patch_counts = backend.patch_counts();

  backend.start_profile();
  timings.counts = count_operations(world, simulation);
  backend.stop_profile();
}

StepTimings benchmark(Simulation& simulation, std::int64_t steps, std::int64_t energy_every, bool rebalances) {
  StepTimings result{};
  if (steps > 0) {
    result = time_steps(simulation, steps, energy_every);
  } else {
    if (rebalances) simulation.backend().rebalance();
    simulation.rebuild();
  }
  add_profile(simulation.world(), simulation, result);
  return result;
}

}  // namespace tessera
