// The CPU's loop for the integrator, which takes a batch of groups at a time through the vector units.
#pragma once

#include "cpu/executor/host.hpp"
#include "domain/dynamics/dynamics.hpp"

namespace tessera::cpu {

/// `Domain` finds this through the executor's namespace, in place of the loop that takes one group at a time.
void for_each_group(Host& host, const AtomView& atoms, const dynamics::Integrate& operation);

}  // namespace tessera::cpu
