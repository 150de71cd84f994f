// A minimisation with its files: PREFIX.log, and PREFIX.chk for the next stage.
#pragma once

#include "src/engine/minimizer.hpp"
#include "src/engine/output/file_registry.hpp"
#include "src/engine/run_settings.hpp"

namespace tessera {

struct MinimizationResult {
  Minimum minimum;
  Evaluation evaluation;

  bool finished() const { return minimum.reason != Minimum::stopped; }
};

/// Added to a minimisation's identity, so that neither it nor a run takes the other's checkpoint for its own.
inline void mark_as_minimization(RunIdentity& identity) { identity.settings["the command"] = {"minimize", false}; }

/// Collective. `simulation` is not yet loaded, and the prefix is claimed. The same minimisation again finds its
/// checkpoint, and resumes it or, if it has finished, writes nothing. One with other limits replaces it.
MinimizationResult run_minimization(Simulation& simulation, const Start& start, const RunSettings& settings,
                                    double tolerance, FileRegistry& files, Log& log);

}  // namespace tessera
