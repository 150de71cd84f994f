#include "src/engine/setup/boundaries.hpp"

#include <algorithm>
#include <cmath>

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

void require_sound_cell(const Cell& cell, const Boundaries& boundaries) {
  const Double3 edges = diagonal(boundaries.with_open_edges(cell, {1, 1, 1}));
  const bool finite = std::isfinite(cell.ax + cell.bx + cell.by + cell.cx + cell.cy + cell.cz);
  if (!finite || std::min({edges.x, edges.y, edges.z}) <= 0) {
    throw InputError("the cell must be finite, and its periodic edges must have positive lengths");
  }
}

Double3 extent_of(std::span<const Double3> positions) {
  Double3 extent{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto [least, greatest] = std::ranges::minmax(positions, {}, [&](const Double3& x) { return x[axis]; });
    extent[axis] = greatest[axis] - least[axis];
  }
  return extent;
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
