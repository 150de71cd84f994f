// Timing dynamics without files.
#pragma once

#include <cstdint>
#include <vector>

#include "src/engine/dynamics/simulation.hpp"
#include "src/engine/run/operation_counts.hpp"

namespace tessera {

struct StepTimings {
  struct Rank {
    Profile profile;  // over `profiled_steps`
    double peak_host_mib;
  };
  std::int64_t warm_up_steps, steps, profiled_steps;
  double seconds;  // of the timed steps, on the slowest rank
  std::vector<Rank> ranks;
  std::vector<OperationCounts> counts;  // by rank
  PatchCounts patch_counts;

  /// The greatest counted work of a rank over the mean, less one.
  double imbalance() const;
};

/// The numbers of steps with which `steps` are timed, if atoms migrate at this interval.
StepTimings plan_timings(std::int64_t steps, int migration_interval);
/// Collective over `world`, of which the simulation may have only some ranks. Profiles the planned steps and counts
/// operations, after which the simulation cannot go on.
void add_profile(const World& world, Simulation& simulation, StepTimings& timings);

/// Collective. Warms up, times `steps` steps with the checks and energies of a run, profiles a few more, and counts
/// operations. With no steps it only counts, after evening out the work if `rebalances`.
StepTimings benchmark(Simulation& simulation, std::int64_t steps, std::int64_t energy_every, bool rebalances);

}  // namespace tessera
