// The part of the Ewald mesh that a rank holds.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/numeric/vec.hpp"

namespace tessera {

/// A box of `extent` points from `origin`, periodic in `size`, with z fastest. A replicated mesh is one whole window.
///
/// An atom at fraction u of an edge touches the points floor(u * size) + k for k below the spline order. The offset of
/// half a stencil is common to spreading and gathering, and so cancels.
struct MeshWindow {
  Int3 size, origin, extent;

  /// Where point i of an axis lies in the window; at or past `extent` if it is outside. Requires 0 <= i < 2 size.
  template <class Index = int>
  TESSERA_INLINE Index local(int axis, std::type_identity_t<Index> i) const {
    const Index offset = i - origin[axis];
    return offset < 0 ? offset + size[axis] : offset >= size[axis] ? offset - size[axis] : offset;
  }

  /// Whether the stencil that starts at `first` lies within the window.
  TESSERA_INLINE bool holds(const Int3& first, int order) const {
    const auto along = [&](int axis) {
      return extent[axis] == size[axis] || local(axis, first[axis]) + order <= extent[axis];
    };
    return along(0) && along(1) && along(2);
  }
};

/// Consecutive points, which move in one wide access.
template <class T>
struct alignas(16) FourPoints {
  T value[4];

  static FourPoints* at(T* first) { return reinterpret_cast<FourPoints*>(first); }
};

/// What spreading writes and gathering reads.
struct MeshView {
  MeshWindow window;
  int order;  // of the B-splines: 4, 6 or 8
  /// A power of two. No single contribution reaches 2^22 quanta.
  float quanta_per_charge;
  std::int32_t* charge;    // zero before spreading
  const float* potential;  // kJ/mol/e
};

}  // namespace tessera
