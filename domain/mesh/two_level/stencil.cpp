#include "domain/mesh/two_level/stencil.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

#include "domain/mesh/two_level/levels.hpp"

namespace tessera::two_level {

Stencil make_stencil(const std::vector<Int3>& offsets, const std::vector<float>& amplitudes) {
  Stencil stencil{{0, 0, 0}, {}, {}};
  for (const Int3& offset : offsets) {
    for (int axis = 0; axis < 3; ++axis) stencil.reach[axis] = std::max(stencil.reach[axis], std::abs(offset[axis]));
  }
  std::map<std::pair<int, int>, std::map<int, std::size_t>> cosine_at;  // by place in x and y, and then in z
  for (std::size_t p = 0; p < offsets.size(); ++p) {
    for (const Int3& at : {stencil.reach + offsets[p], stencil.reach - offsets[p]}) cosine_at[{at.x, at.y}][at.z] = p;
  }
  for (const auto& [place, along_z] : cosine_at) {
    const int first = along_z.begin()->first / 4, last = along_z.rbegin()->first / 4;
    stencil.lines.push_back({{place.first, place.second, 4 * first}, last - first + 1});
  }
  for (std::size_t k = 0; k < components; ++k) {
    for (const Line& line : stencil.lines) {
      const std::size_t start = stencil.taps.size();
      stencil.taps.resize(start + std::size_t{4} * line.groups);
      for (const auto& [z, p] : cosine_at[{line.start.x, line.start.y}]) {
        const bool is_centre = p + 1 == offsets.size();
        stencil.taps[start + z - line.start.z] = amplitudes[p * components + k] * (is_centre ? 1 : 0.5F);
      }
    }
  }
  return stencil;
}

MeshWindow surroundings(const MeshWindow& window, const Int3& reach) {
  if (product(window.extent) == 0) return window;
  MeshWindow box{window.size, {}, window.extent + 2 * reach};
  for (int axis = 0; axis < 3; ++axis) box.origin[axis] = window.global(axis, window.size[axis] - reach[axis]);
  box.extent.z = divide_up(window.extent.z, run_length) * run_length + divide_up(2 * reach.z + 1, 4) * 4;
  return box;
}

}  // namespace tessera::two_level
