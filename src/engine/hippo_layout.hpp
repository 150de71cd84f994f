// What HIPPO asks of the lists and the patches.
#pragma once

#include <span>

#include "core/model.hpp"
#include "src/engine/geometry.hpp"

namespace tessera {

/// Classical interactions that need at least as wide a list buffer. HIPPO's buffer costs next to nothing, since each
/// evaluation first takes it out.
Interactions interactions_for_lists(const Interactions& interactions);

/// The least group reach whose patches keep every frame and exception within neighbouring ones. The cell is periodic,
/// and `positions` are those of one copy.
double reach_for_hippo_tuples(const Model& model, std::span<const Double3> positions, const Geometry& geometry);

}  // namespace tessera
