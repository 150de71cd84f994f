// Bringing together molecules that a file holds in different periodic images, such as the strands of a duplex.
#pragma once

#include <span>
#include <vector>

#include "core/model/model.hpp"

namespace tessera {

/// Moves the molecules that hold any of `atoms` by lattice vectors, so that those which touch lie side by side. Sets of
/// molecules that do not touch go to their image nearest the largest molecule. Requires whole molecules, and a reduced
/// `lattice` with endless open edges.
void gather_molecules(const Model& model, std::span<const int> atoms, const Cell& lattice,
                      std::span<Double3> positions);

}  // namespace tessera
