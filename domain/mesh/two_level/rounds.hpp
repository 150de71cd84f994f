// The rounds of messages that bring each rank the charges around its window, and the whole top mesh.
//
// Within one node, or with one rank to a node, a single round does. Otherwise the network is spared what the ranks of a
// node have in common:
//
//   1. the ranks of a node sum their windows, each for one slab of y rows;
//   2. the ranks that have the same slab on different nodes exchange it, and its part of the top mesh;
//   3. the ranks of a node share what has arrived.
#pragma once

#include <vector>

#include "domain/mesh/mesh_window.hpp"

namespace tessera::two_level {

/// Boxes are by rank.
struct RoundPlan {
  std::vector<int> partners;  // of this rank
  std::vector<MeshWindow> sources, targets;
  std::vector<MeshWindow> top_sources, top_targets;  // none before the top mesh is made
};

/// The points of the top mesh that a box reaches.
MeshWindow top_box(const MeshWindow& box);

/// `reach` is the stencil's.
std::vector<RoundPlan> plan_rounds(const std::vector<MeshWindow>& windows, const Int3& reach, int rank,
                                   int ranks_per_node);

}  // namespace tessera::two_level
