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

/// The same for some molecules of every copy. `molecule_of_atom` has an entry for each of their atoms in one copy.
template <class Real = float>
std::vector<Vec3<Real>> whole_molecule_positions(const Problem& problem, const Cell& cell,
                                                 std::span<const Unwrapped> atoms,
                                                 std::span<const int> molecule_of_atom);

}  // namespace tessera
