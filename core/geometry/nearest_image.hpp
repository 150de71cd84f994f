// The nearest periodic image at any distance. `difference` finds it only within half of the cell's least height.
#pragma once

#include <cmath>

#include "core/geometry/cell.hpp"

namespace tessera {

/// The lattice vector nearest to `d`, in a reduced cell.
TESSERA_INLINE Double3 nearest_lattice_vector(const Cell& cell, const Double3& d) {
  Double3 edges{0, 0, std::round(d.z / cell.cz)};
  edges.y = std::round((d.y - edges.z * cell.cy) / cell.by);
  edges.x = std::round((d.x - edges.z * cell.cx - edges.y * cell.bx) / cell.ax);
  Double3 best = cell(edges);
  if (2 * norm(d - best) <= lesser(cell.ax, lesser(cell.by, cell.cz))) return best;
  for (int n = 0; n < 27; ++n) {
    const Double3 other = cell(edges + vec_cast<double>(Int3{n / 9 - 1, n / 3 % 3 - 1, n % 3 - 1}));
    if (norm2(d - other) < norm2(d - best)) best = other;
  }
  return best;
}

/// `cell` with its open edges so long that no image along them is ever the nearest.
TESSERA_INLINE Cell without_open_images(Cell cell, const Vec3<bool>& open) {
  constexpr double endless = 1e9;  // nm
  if (open.x) cell.ax = endless;
  if (open.y) cell.by = endless;
  if (open.z) cell.cz = endless;
  return cell;
}

/// The shortest vector that differs from `d` by a lattice vector.
TESSERA_INLINE Double3 nearest_image(const Cell& cell, const Double3& d) { return d - nearest_lattice_vector(cell, d); }

}  // namespace tessera
