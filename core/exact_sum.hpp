// Sums of real numbers kept as integers, so that the order of additions cannot change them.
#pragma once

#include <cstdint>

#include "core/atomic.hpp"
#include "core/vec.hpp"

namespace tessera {

/// Terms below 2^20 go to `fine` in quanta of 2^-30. Larger ones, which only clashes and whole-system terms make, leave
/// their whole part in `coarse`. Partial sums may wrap; the total of `fine` must stay within 8.6e9.
struct ExactSum {
  static constexpr double quanta_per_unit = 0x1p30;
  std::int64_t fine, coarse;

  TESSERA_INLINE double value() const {
    return static_cast<double>(fine) / quanta_per_unit + static_cast<double>(coarse);
  }
};

/// One thread's share of N consecutive sums. Whoever made it adds `fine` to the totals when the thread is done.
template <int N>
struct Tally {
  ExactSum* totals;
  std::int64_t fine[N] = {};

  /// Terms are capped at 1e15, and NaN counts as the cap: faults are reported through the forces.
  template <std::floating_point Real>
  TESSERA_INLINE void add(int index, Real term) {
    if (!(std::abs(term) < Real(0x1p20))) {
      const Real cap = Real(1e15), capped = term < cap ? greater(term, -cap) : cap, whole = std::rint(capped);
      atomic_add(&totals[index].coarse, round_to_long(whole));
      term = capped - whole;
    }
    fine[index] += round_to_long(term * Real(ExactSum::quanta_per_unit));
  }

  template <std::floating_point Real>
  TESSERA_INLINE void add(int first, const Symmetric<Real>& tensor) {
    TESSERA_UNROLL
    for (int k = 0; k < Symmetric<Real>::size; ++k) add(first + k, tensor.value[k]);
  }

  /// Adds this share to the totals. On the device every lane of the warp must call it together.
  TESSERA_INLINE void flush() {
    TESSERA_UNROLL
    for (int k = 0; k < N; ++k) {
      std::int64_t sum = fine[k];
      fine[k] = 0;
#ifdef __CUDA_ARCH__
      if (!__any_sync(~0U, sum != 0)) continue;
      for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0U, sum, lanes);
      if ((threadIdx.x & 31) != 0) continue;
#endif
      if (sum != 0) atomic_add(&totals[k].fine, sum);
    }
  }
};

}  // namespace tessera
