// The filter of a halved mesh, between a patch's piece of the fine mesh and the coarse points that it reaches.
#pragma once

#include <cstdint>

#include "cpu/dynamics/step_kernels.hpp"

namespace tessera::cpu {

/// The box of `mesh` that a fine piece reaches. That has an even corner, and even sides of at least six points, so
/// the box is no larger.
Piece coarse_piece(const Piece& fine, const MeshView& mesh);

/// Replaces the fine charges by the coarse ones. `scratch` has room for the fine piece.
void restrict_piece(const Piece& fine, const Piece& coarse, std::uint32_t* quanta, float* scratch);
void prolong_piece(const Piece& coarse, const Piece& fine, const float* coarse_potential, float* fine_potential);

}  // namespace tessera::cpu
