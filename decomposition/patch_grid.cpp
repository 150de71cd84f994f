#include "decomposition/patch_grid.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"

namespace tessera {

PatchGrid choose_patch_grid(const Cell& cell, double least_height, std::int64_t atoms) {
  const Double3 height = heights(cell);
  Int3 size{};
  for (int axis = 0; axis < 3; ++axis) {
    if (height[axis] < least_height) {
      throw InputError(
          fmt::format("the cell is {:.3f} nm thick along its edge {}, and this cutoff needs {:.3f} nm; "
                      "use a larger box, --replicate or a shorter cutoff",
                      height[axis], "abc"[axis], least_height));
    }
    size[axis] = static_cast<int>(std::min<double>(height[axis] / least_height, max_patches_per_axis));
  }
  // A mostly empty cell must not cost more than its atoms do.
  const std::int64_t most = std::max<std::int64_t>(atoms / 8, 512);
  while (product(size) > most) --size[size.x >= std::max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2];
  return {size};
}

}  // namespace tessera
