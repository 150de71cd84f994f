#include "src/engine/boundaries.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace tessera {

Cell Boundaries::with_open_edges(Cell cell, const Double3& lengths) const {
  if (!periodic.x) cell.ax = lengths.x;
  if (!periodic.y) cell.bx = 0, cell.by = lengths.y;
  if (!periodic.z) cell.cx = 0, cell.cy = 0, cell.cz = lengths.z;
  if ((!periodic.x && (cell.bx != 0 || cell.cx != 0)) || (!periodic.y && cell.cy != 0)) {
    throw InputError("the box's periodic edges must be perpendicular to each open axis");
  }
  return cell;
}

Cell Enclosure::enclosing(const Boundaries& boundaries, const Cell& cell, const Double3& extent) const {
  constexpr double spare = 1.25;
  Double3 edges = diagonal(cell);
  for (int axis = 0; axis < 3; ++axis) {
    const double widest = extent[axis] + spread;
    const double needed = std::max(widest + std::max(every_pair ? widest : 0, list_radius), 2 * least_patch);
    if (edges[axis] < needed) edges[axis] = spare * needed;
  }
  return boundaries.with_open_edges(cell, edges);
}

}  // namespace tessera
