// Long bonds, elastic networks and far exclusions: tuples that a patch and its neighbours may not hold.
#pragma once

#include <span>

#include "core/model.hpp"

namespace tessera {

/// Moves to `far_tuples` each tuple that, at `positions` or at its rest length, is too wide for patches of this cutoff.
/// `lattice` is that of the positions, with endless open edges.
void set_far_tuples_aside(Model& model, std::span<const Double3> positions, const Cell& lattice, double cutoff);

}  // namespace tessera
