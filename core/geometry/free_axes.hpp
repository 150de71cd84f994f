// Images for forces that act along some axes only. In a skewed cell, an edge along a free axis may lean towards one on
// which the force acts. Wrapping by such an edge would make the force jump, so the image is chosen once, at the start,
// and the atoms are followed without wrapping from then on.
#pragma once

#include "core/geometry/nearest_image.hpp"

namespace tessera {

/// Whether the edge along `axis` is free, and leans towards an axis that is `held`.
TESSERA_INLINE bool leans(const Cell& cell, const Vec3<bool>& held, int axis) {
  if (held[axis]) return false;
  return axis == 2 ? (held.x && cell.cx != 0) || (held.y && cell.cy != 0) : axis == 1 && held.x && cell.bx != 0;
}

TESSERA_INLINE bool has_leaning_edge(const Cell& cell, const Vec3<bool>& held) {
  return leans(cell, held, 1) || leans(cell, held, 2);
}

/// The edges to take off `d` so that it is short along the held axes, in a reduced cell. The free axes count a little
/// too, since a slight lean would otherwise let an image that is far along them win.
inline Double3 edges_to_held_image(const Cell& cell, const Vec3<bool>& held, const Double3& d) {
  constexpr double free_weight = 0.1;
  constexpr int reach = 3, side = 2 * reach + 1;
  const auto cost = [&](const Double3& edges) {
    Double3 rest = d - cell(edges);
    for (int axis = 0; axis < 3; ++axis) rest[axis] *= held[axis] ? 1 : free_weight;
    return norm2(rest);
  };
  Double3 best{};
  for (int n = 0; n < side * side; ++n) {
    const int c = n / side - reach, b = n % side - reach;
    Double3 edges{0, 0, std::round(d.z / cell.cz) + c};
    edges.y = std::round((d.y - edges.z * cell.cy) / cell.by) + b;
    edges.x = std::round((d.x - edges.z * cell.cx - edges.y * cell.bx) / cell.ax);
    if (cost(edges) < cost(best)) best = edges;
  }
  return best;
}

}  // namespace tessera
