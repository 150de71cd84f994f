// Binary search, for host and device.
#pragma once

#include "core/numeric/math.hpp"

namespace tessera {

/// The last k in [0, count) with key(k) <= value, or zero if there is none. The keys must not descend.
template <class Key>
TESSERA_INLINE int last_at_most(int count, int value, const Key& key) {
  int low = 0;
  for (int high = count; high - low > 1;) {
    const int middle = low + (high - low) / 2;
    (key(middle) <= value ? low : high) = middle;
  }
  return low;
}

}  // namespace tessera
