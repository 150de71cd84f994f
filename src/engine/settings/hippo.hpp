// What the options of the forces mean for HIPPO.
#pragma once

#include "src/engine/settings/groups.hpp"

namespace tessera {

/// The part of `choose_forces` for a HIPPO system. The boundaries must be chosen already.
void choose_hippo_forces(Options& options, const Input& input, Interactions& interactions);

}  // namespace tessera
