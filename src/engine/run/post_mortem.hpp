// What a run does after a blow-up. A fault is noticed some steps late, but the steps from the last checkpoint can be
// repeated with the same bits, so the run can go back and look at the step that failed.
#pragma once

#include <functional>
#include <string>

#include "src/engine/dynamics/simulation.hpp"
#include "src/engine/run/stop_policy.hpp"
#include "src/engine/runtime/file_registry.hpp"

namespace tessera {

/// How to repeat a run's steps. Both are collective.
struct Replay {
  std::function<void()> go_back;  // to the last checkpoint
  std::function<void(std::int64_t step)> advance_to;
};

/// Collective; the run's writing must be done. Repeats the steps from the run's checkpoint, saves the last good one as
/// PREFIX.last-good.chk and .pdb, and returns the diagnosis of the failing one. If that would take too long, or
/// `stop_policy` asks for a stop, it returns the error's own message.
std::string examine_fault(const FaultError& error, Simulation& simulation, const Replay& replay,
                          const RunSettings& settings, StopPolicy& stop_policy, FileRegistry& files, Log& log);

}  // namespace tessera
