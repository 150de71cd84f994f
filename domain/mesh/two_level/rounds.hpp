// The rounds of messages that bring each rank the charges around its window, and the whole top mesh.
//
// Within one node, or with one rank to a node, a single round does. Otherwise the network is spared what the ranks of a
// node have in common:
//
//   1. the ranks of a node sum their windows, each for one slab of y rows;
//   2. the ranks that have the same slab on different nodes exchange it, and its part of the top mesh;
//   3. the ranks of a node share what has arrived.
#pragma once

#include <span>
#include <vector>

#include "domain/mesh/mesh_window.hpp"

namespace tessera::two_level {

/// The stencil's kernel takes this many points along z at a time.
inline constexpr int run_length = 8;

/// Boxes are by rank.
struct RoundPlan {
  std::vector<int> partners;  // of this rank
  std::vector<MeshWindow> sources, targets;
  std::vector<MeshWindow> top_sources, top_targets;  // none before the top mesh is made
};

/// The points that the stencil reads for a window, in whole runs. It may be larger than the mesh.
MeshWindow surroundings(const MeshWindow& window);

/// The points of the top mesh that a box reaches.
MeshWindow top_box(const MeshWindow& box);

std::vector<RoundPlan> plan_rounds(const std::vector<MeshWindow>& windows, int rank, int ranks_per_node);

}  // namespace tessera::two_level
