// A few indices that a thread handles at once, so that their loads are in flight together.
#pragma once

#include "core/numeric/math.hpp"

namespace tessera {

inline constexpr int batch_size = 8;

/// The indices first + k * Step below `end`, for k below the batch size.
template <int Step>
struct Batch {
  int first, end;

  /// Calls visit(k, index).
  template <class Visit>
  TESSERA_INLINE void each(Visit visit) const {
    TESSERA_UNROLL
    for (int k = 0; k < batch_size; ++k) {
      if (first + k * Step < end) visit(k, first + k * Step);
    }
  }
};

}  // namespace tessera
