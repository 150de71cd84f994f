// Finds constraints that follow from others. No solver converges on them, and each would cost a degree of freedom.
#pragma once

#include <span>

#include "core/system/system.hpp"

namespace tessera::compile {

/// Throws InputError if the constraints among the real `atoms` of one group are redundant. `masses` are by atom of the
/// system, and zero for an atom that never moves.
void refuse_redundant_constraints(const System& system, std::span<const int> atoms,
                                  std::span<const System::Constraint> constraints, std::span<const double> masses);

}  // namespace tessera::compile
