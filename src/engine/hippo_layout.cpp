#include "src/engine/hippo_layout.hpp"

#include <algorithm>
#include <limits>

#include "core/nearest_image.hpp"

namespace tessera {

Interactions interactions_for_lists(const Interactions& interactions) {
  if (!interactions.hippo || interactions.electrostatics == Electrostatics::direct) return interactions;
  return {.cutoff = interactions.cutoff};
}

double reach_for_hippo_tuples(const Model& model, std::span<const Double3> positions, const Geometry& geometry) {
  double widest = 0;
  for (const int kind : {TupleKinds::index<LocalFrame>, TupleKinds::index<ScaledPair>}) {
    const std::vector<std::int32_t>& words = model.tuples.at(kind);
    const int arity = TupleKinds::arity(kind);
    for (auto tuple = words.begin(); tuple != words.end(); tuple += arity + 1) {
      for (int a = 1; a < arity; ++a) {
        for (int b = 0; b < a; ++b) {
          widest = std::max(widest, norm(nearest_image(geometry.cell, positions[tuple[a]] - positions[tuple[b]])));
        }
      }
    }
  }
  constexpr double room_to_stretch = 1.4, shrinkage = 0.85;
  const Double3 height = heights(geometry.cell);
  // With two patches a side, all are neighbours.
  const double ample = std::max({height.x, height.y, height.z}) / 2.5;
  const double patch = std::min({room_to_stretch * widest + 2 * geometry.group_reach, ample,
                                 shrinkage * std::min({height.x, height.y, height.z})});
  return std::max(geometry.group_reach, (patch - geometry.layout.list_radius) / 2);
}

}  // namespace tessera
