// Starting velocities that were made with other hydrogen masses than the run has.
#pragma once

#include "core/system/system.hpp"
#include "src/engine/runtime/log.hpp"
#include "src/engine/setup/start.hpp"

namespace tessera {

/// Has `start` scale each velocity so that the atom keeps its kinetic energy. Returns whether any mass has changed.
/// A checkpoint says which hydrogen-mass it had. Otherwise the velocities tell, since lighter atoms are faster.
bool adapt_velocities_to_masses(const System& system, const ConstraintSettings& settings, Start& start, Log& log);

}  // namespace tessera
