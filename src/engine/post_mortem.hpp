// What a run does after a blow-up. Faults are noticed some steps late, but a run repeats to the bit, so it can go back.
#pragma once

#include <string>

#include "src/engine/output/file_registry.hpp"
#include "src/engine/simulation.hpp"
#include "src/engine/stop_policy.hpp"

namespace tessera {

/// Collective; the run's writing must be done. Repeats the steps from the run's checkpoint, saves the last good one as
/// PREFIX.last-good.chk and .pdb, and returns the diagnosis of the failing one. If that would take too long, or
/// `stop_policy` asks for a stop, it returns the error's own message.
std::string examine_fault(const FaultError& error, Simulation& simulation, const RunSettings& settings,
                          StopPolicy& stop_policy, FileRegistry& files, Log& log);

}  // namespace tessera
