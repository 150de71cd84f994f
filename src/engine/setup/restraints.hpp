// What restraints and far tuples need from the starting structure.
#pragma once

#include <string>
#include <vector>

#include "src/engine/setup/problem.hpp"

namespace tessera {

/// Completes the model with its open axes, far tuples and references. `lattice` is what `start.arrange` returned.
/// Position restraints pull towards `reference`, or towards `start` if that is null.
void prepare_restraints(Problem& problem, const System& system, const Start& start, const Cell& lattice,
                        Start* reference, Log& log);

/// Warnings of restraints too stiff for the time step, and of atoms that repartitioning has left too light.
std::vector<std::string> time_step_cautions(const Problem& problem, const System& system, const Start& start);

}  // namespace tessera
