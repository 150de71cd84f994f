#include "core/geometry/cell.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.hpp"
#include "core/numeric/units.hpp"

namespace tessera {
namespace {

std::array<Double3, 3> edges(const Cell& cell) { return {cell({1, 0, 0}), cell({0, 1, 0}), cell({0, 0, 1})}; }

double cos_degrees(double degrees) { return degrees == 90 ? 0 : std::cos(degrees * units::degree); }

// Truncated octahedra and dodecahedra sit exactly on the limit of 1/2, up to the rounding of their files.
double excess_edges(double skew) { return std::abs(skew) <= 0.5001 ? 0 : std::round(skew); }

}  // namespace

Cell cell_from_lengths(const Double3& lengths, const Double3& degrees) {
  Cell cell{};
  cell.ax = lengths.x;
  cell.bx = lengths.y * cos_degrees(degrees.z);
  cell.by = std::sqrt(lengths.y * lengths.y - cell.bx * cell.bx);
  cell.cx = lengths.z * cos_degrees(degrees.y);
  cell.cy = (lengths.y * lengths.z * cos_degrees(degrees.x) - cell.bx * cell.cx) / cell.by;
  cell.cz = std::sqrt(lengths.z * lengths.z - cell.cx * cell.cx - cell.cy * cell.cy);
  if (!(lengths.x > 0 && lengths.y > 0 && lengths.z > 0 && cell.volume() > 0 && std::isfinite(cell.volume()))) {
    throw InputError(fmt::format("a box of {:g} x {:g} x {:g} nm with angles {:g}, {:g} and {:g} has no volume",
                                 lengths.x, lengths.y, lengths.z, degrees.x, degrees.y, degrees.z));
  }
  return cell;
}

Double3 edge_lengths(const Cell& cell) {
  const auto [a, b, c] = edges(cell);
  return {norm(a), norm(b), norm(c)};
}

Double3 edge_degrees(const Cell& cell) {
  const auto [a, b, c] = edges(cell);
  const auto between = [](const Double3& u, const Double3& v) {
    return 90 - std::asin(dot(u, v) / (norm(u) * norm(v))) / units::degree;
  };
  return {between(b, c), between(a, c), between(a, b)};
}

Double3 heights(const Cell& cell) {
  const Cell inverse = cell.inverse();
  return {1 / norm(inverse.transposed({1, 0, 0})), 1 / norm(inverse.transposed({0, 1, 0})), cell.cz};
}

double image_distance(const Cell& cell) {
  constexpr int reach = 4;  // edges; ample unless the cell is many times thinner than the result
  double least = cell.ax;
  for (int c = 0; c <= reach; ++c) {
    for (int b = -reach; b <= reach; ++b) {
      const Double3 image = cell({0, static_cast<double>(b), static_cast<double>(c)});
      if (b != 0 || c != 0) least = std::min(least, std::hypot(std::remainder(image.x, cell.ax), image.y, image.z));
    }
  }
  return least;
}

Cell reduced(Cell cell) {
  const double b_in_c = excess_edges(cell.cy / cell.by);
  cell.cx -= b_in_c * cell.bx;
  cell.cy -= b_in_c * cell.by;
  cell.cx -= excess_edges(cell.cx / cell.ax) * cell.ax;
  cell.bx -= excess_edges(cell.bx / cell.ax) * cell.ax;
  return cell;
}

Unwrapped to_counts(const Cell& cell, const Double3& position) {
  const Double3 counts = counts_per_edge * cell.inverse()(position);
  return {std::llround(counts.x), std::llround(counts.y), std::llround(counts.z)};
}

Double3 to_nm(const Cell& cell, const Unwrapped& position) {
  return cell((1 / counts_per_edge) * vec_cast<double>(position));
}

CellMatrices make_cell_matrices(const Cell& cell, double cutoff) {
  return {cell, cell.scaled<float>(1 / counts_per_edge), cell.scaled<float>(1 / (counts_per_edge * cutoff)),
          cell.inverse().scaled<float>(counts_per_edge)};
}

}  // namespace tessera
