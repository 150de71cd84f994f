// What a command that resumes a run takes from that run's checkpoint, in place of today's defaults.
#pragma once

#include "src/engine/context/job.hpp"

namespace tessera {

/// Collective, before the input is read. Settles the seed of dynamics: the user's, that of the run to resume, or a
/// fresh one. Returns whether the run began with the defaults of version 0.1, which it then keeps.
bool inherit_settings(Job& job);

}  // namespace tessera
