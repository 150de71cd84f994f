// The least box along the axes that holds some points.
#pragma once

#include "core/numeric/vec.hpp"

namespace tessera::cpu {

template <class Real>
struct Box {
  Vec3<Real> low, high;

  TESSERA_INLINE void include(const Vec3<Real>& r) {
    low = {lesser(low.x, r.x), lesser(low.y, r.y), lesser(low.z, r.z)};
    high = {greater(high.x, r.x), greater(high.y, r.y), greater(high.z, r.z)};
  }

  /// The square of the least distance between points of the two.
  TESSERA_INLINE Real gap2(const Box& other) const {
    const Vec3<Real> below = low - other.high, above = other.low - high;
    const Real zero(0.0F);
    return norm2(Vec3<Real>{greater(greater(below.x, above.x), zero), greater(greater(below.y, above.y), zero),
                            greater(greater(below.z, above.z), zero)});
  }
};

template <class Real>
TESSERA_INLINE Box<Real> box_at(const Vec3<Real>& r) {
  return {r, r};
}

}  // namespace tessera::cpu
