// Fits bicubic cells to a correction map, with derivatives from periodic cubic splines.
#include "core/bonded/forms/cross_term.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tessera {
namespace {

/// The slopes per cell of the periodic splines along one axis of a square grid, whose points lie `stride` apart.
///
/// They solve d[i-1] + 4 d[i] + d[i+1] = 3 (y[i+1] - y[i-1]). The inverse of that operator is (sqrt 3 - 2)^|k| over
/// 2 sqrt 3, which is below rounding after 30 points.
std::vector<double> spline_slopes(const std::vector<double>& values, int size, int stride) {
  constexpr int reach = 30;
  std::vector<double> slopes(values.size());
  for (int point = 0; point < size * size; ++point) {
    const int along = point / stride % size;
    const auto y = [&](int offset) {
      return values[point + (((along + offset) % size + size) % size - along) * stride];
    };
    double weight = std::numbers::sqrt3 / 2, sum = weight * (y(1) - y(-1));
    for (int k = 1; k <= reach; ++k) {
      weight *= std::numbers::sqrt3 - 2;
      sum += weight * (y(k + 1) - y(k - 1) + y(1 - k) - y(-1 - k));
    }
    slopes[point] = sum;
  }
  return slopes;
}

/// The cubic with the given values and slopes at 0 and 1, lowest power first.
std::array<double, 4> hermite(double y0, double y1, double d0, double d1) {
  return {y0, d0, 3 * (y1 - y0) - 2 * d0 - d1, 2 * (y0 - y1) + d0 + d1};
}

/// The coefficients of a map's cells, as `CrossTerm::Parameters` lays them out.
std::vector<float> bicubic_cells(const System::CorrectionMap& map) {
  const int size = map.size;
  const std::vector<double> by_phi = spline_slopes(map.energy, size, size), by_psi = spline_slopes(map.energy, size, 1);
  const std::vector<double> by_both = spline_slopes(by_phi, size, 1);
  std::vector<float> cells(map.energy.size() * CrossTerm::cell_coefficients);
  for (int cell = 0; cell < size * size; ++cell) {
    const int i = cell / size, j = cell % size, next_i = (i + 1) % size, next_j = (j + 1) % size;
    const auto along_psi = [&](const std::vector<double>& y, const std::vector<double>& d, int row) {
      const int from = row * size + j, to = row * size + next_j;
      return hermite(y[from], y[to], d[from], d[to]);
    };
    const auto y0 = along_psi(map.energy, by_psi, i), y1 = along_psi(map.energy, by_psi, next_i);
    const auto d0 = along_psi(by_phi, by_both, i), d1 = along_psi(by_phi, by_both, next_i);
    for (int n = 0; n < 4; ++n) {
      const auto along_phi = hermite(y0[n], y1[n], d0[n], d1[n]);
      for (int m = 0; m < 4; ++m)
        cells[cell * CrossTerm::cell_coefficients + 4 * m + n] = static_cast<float>(along_phi[m]);
    }
  }
  return cells;
}

}  // namespace

void CrossTerm::compile_all(const System& system, TupleSink& sink) {
  constexpr int unseen = -2, flat = -1;
  std::vector<int> starts(system.correction_maps.size(), unseen);
  for (const Term& cross_term : system.terms.of<CrossTerm>()) {
    const System::CorrectionMap& map = system.correction_maps[cross_term.map];
    int& start = starts[cross_term.map];
    if (start == unseen) {
      const bool is_flat = std::ranges::all_of(map.energy, [](double energy) { return energy == 0; });
      start = is_flat ? flat : sink.add_coefficients(bicubic_cells(map));
    }
    if (start != flat) sink.add<CrossTerm>(cross_term.atoms, {map.size, start}, {term::cmap});
  }
}

}  // namespace tessera
