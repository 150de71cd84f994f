// What HIPPO asks of the lists and the patches.
#pragma once

#include <span>

#include "core/model.hpp"
#include "src/engine/geometry.hpp"

namespace tessera {

/// What the list buffer is sized for. Near the cutoff, HIPPO is its net charges with about the default Ewald screen.
Interactions interactions_for_lists(const Interactions& interactions);

/// The least group reach whose patches keep every frame and exception within neighbouring ones. The cell is periodic,
/// and `positions` are those of one copy.
double reach_for_hippo_tuples(const Model& model, std::span<const Double3> positions, const Geometry& geometry);

}  // namespace tessera
