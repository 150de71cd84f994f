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

}  // namespace tessera
