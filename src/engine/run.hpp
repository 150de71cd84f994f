// Dynamics with output, from the start or from a checkpoint, to the last step or an early stop.
#pragma once

#include <cstdint>
#include <memory>

#include "src/engine/log.hpp"
#include "src/engine/output/file_registry.hpp"
#include "src/engine/run_settings.hpp"
#include "src/engine/simulation.hpp"

namespace tessera {

struct RunResult {
  std::int64_t step;
  bool finished;
  double ns_per_day;  // zero if no step was taken
  MigrationCounts migrated;
};

/// Collective. `simulation` is not yet loaded; `start` is freed once it is. The prefix must be claimed.
RunResult run_dynamics(Simulation& simulation, std::unique_ptr<Start> start, const RunSettings& settings,
                       FileRegistry& files, Log& log);

}  // namespace tessera
