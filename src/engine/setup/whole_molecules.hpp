// Positions as trajectories and structure files show them.
#pragma once

#include <span>
#include <vector>

#include "domain/backend.hpp"
#include "src/engine/setup/problem.hpp"

namespace tessera {

/// In nm, with each molecule moved along periodic axes so that the mean of its positions is in the cell.
template <class Real = float>
std::vector<Vec3<Real>> whole_molecule_positions(const Problem& problem, const Cell& cell,
                                                 std::span<const AtomState> atoms);

}  // namespace tessera
