// The stencil L, laid out for a kernel that takes a run of points along z at a time.
#pragma once

#include <cstdint>
#include <vector>

#include "domain/mesh/two_level/box_routes.hpp"

namespace tessera::two_level {

inline constexpr int run_length = 8;

/// The taps at one offset in x and y, in groups of four along z, with zeros where they do not fill a group.
struct alignas(16) Line {
  Int3 start;  // the first tap's offset plus the reach; a multiple of four along z
  std::int32_t groups;
};

struct Stencil {
  Int3 reach;
  std::vector<Line> lines;
  std::vector<float> taps;  // by component and line
};

/// From the results of `choose_offsets` and `fit_stencil`.
Stencil make_stencil(const std::vector<Int3>& offsets, const std::vector<float>& amplitudes);

/// The points that a stencil reads for a window, in whole runs and groups. It may be larger than the mesh.
MeshWindow surroundings(const MeshWindow& window, const Int3& reach);

/// L on a window.
struct StencilView {
  MeshWindow window;
  Int3 reach;
  Int3 around;          // the extent of the window's surroundings
  const float* charge;  // there, in quanta
  const Line* lines;
  int line_count;

  int runs() const { return window.extent.x * window.extent.y * divide_up(window.extent.z, run_length); }

  TESSERA_INLINE Int3 first_point(int run) const {
    const Int3 at = point_of(run, {window.extent.x, window.extent.y, divide_up(window.extent.z, run_length)});
    return {at.x, at.y, at.z * run_length};
  }

  /// `taps` are those of one component.
  TESSERA_INLINE void apply(const float* taps, const Int3& first, float (&sum)[run_length]) const {
    const auto* weights = reinterpret_cast<const FourPoints<float>*>(taps);
    for (int n = 0; n < line_count; ++n) {
      const Line line = lines[n];
      const auto* source = reinterpret_cast<const FourPoints<float>*>(charge + index_of(first + line.start, around));
      FourPoints<float> q[3] = {{}, source[0], source[1]};
      for (int group = 0; group < line.groups; ++group) {
        const FourPoints<float> w = *weights++;
        q[0] = q[1];
        q[1] = q[2];
        q[2] = source[group + 2];
        TESSERA_UNROLL
        for (int t = 0; t < 4; ++t) {
          TESSERA_UNROLL
          for (int z = 0; z < run_length; ++z) sum[z] = mul_add(w.value[t], q[(z + t) / 4].value[(z + t) % 4], sum[z]);
        }
      }
    }
  }
};

}  // namespace tessera::two_level
