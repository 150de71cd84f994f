// Dynamics with checkpoints and reporters, from the start or from a checkpoint, to the last step or an early stop.
#pragma once

#include <cstdint>

#include "src/engine/context/context.hpp"

namespace tessera {

struct RunResult {
  std::int64_t step;
  bool finished;
  double ns_per_day;  // zero if no step was taken
  MigrationCounts migrated;
};

/// Collective. `context` is that of `job`, and is not yet loaded. The prefix must be claimed; see `claim_stage`.
RunResult run_dynamics(Job& job, Context& context, const RunSettings& settings, const Reporters& reporters);

}  // namespace tessera
