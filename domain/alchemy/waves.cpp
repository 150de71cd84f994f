#include "domain/alchemy/waves.hpp"

#include <cmath>
#include <tuple>

namespace tessera::alchemy {

bool WaveList::fit(const Cell& cell) {
  // Logarithms keep the rounding relative, for a first edge that is much the longest or the shortest.
  const auto length = [&](double x) { return std::exp2(std::round(16 * std::log2(x / cell.ax)) / 16); };
  const auto lean = [](double share) { return std::round(24 * share) / 24; };
  const double by = length(cell.by);
  const Cell rounded{
      1, lean(cell.bx / cell.ax), by, lean(cell.cx / cell.ax), by * lean(cell.cy / cell.by), length(cell.cz)};
  if (rounded == shape) return false;
  shape = rounded;
  const double alpha = 2 * ewald_reach / image_distance(reduced(shape));
  width = static_cast<float>(alpha);

  const double most = alpha * ewald_reach / std::numbers::pi;  // periods per unit length
  const Int3 reach = vec_cast<std::int32_t>(most * edge_lengths(shape));
  const Cell inverse = shape.inverse();
  waves.assign(1, {});
  for (int x = 0; x <= reach.x; ++x) {
    for (int y = -reach.y; y <= reach.y; ++y) {
      for (int z = -reach.z; z <= reach.z; ++z) {
        const bool is_upper = std::tuple(x, y, z) > std::tuple(0, 0, 0);
        if (is_upper && norm(inverse.transposed(vec_cast<double>(Int3{x, y, z}))) <= most) waves.push_back({{x, y, z}});
      }
    }
  }
  return true;
}

}  // namespace tessera::alchemy
