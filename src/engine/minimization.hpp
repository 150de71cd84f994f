// A minimisation with its files: PREFIX.log, and PREFIX.chk for the next stage.
#pragma once

#include "src/engine/minimizer.hpp"
#include "src/engine/run_settings.hpp"

namespace tessera {

struct MinimizationResult {
  Minimum minimum;
  Evaluation evaluation;

  bool finished() const { return minimum.reason != Minimum::stopped; }
};

/// Collective. `simulation` is not yet loaded. The same minimisation again finds its checkpoint, and resumes it or,
/// if it has finished, writes nothing. One with other limits replaces it.
MinimizationResult run_minimization(Simulation& simulation, const Start& start, RunSettings settings, double tolerance,
                                    Log& log);

}  // namespace tessera
