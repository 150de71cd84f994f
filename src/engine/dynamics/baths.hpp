// The couplings that hold the temperature and the pressure.
#pragma once

#include "src/engine/dynamics/coupling.hpp"
#include "src/engine/setup/problem.hpp"

namespace tessera {

/// Appends the couplings that the problem's ensemble needs. The barostat must stay the last, since it may stop the run.
void add_baths(const Problem& problem, Couplings& couplings);

}  // namespace tessera
