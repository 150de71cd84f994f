// A halved mesh: charges are spread on a mesh twice as fine, which exists only patch by patch, and a low-pass filter
// brings them to every second point. Forces come back through the transposed filter, and so stay the exact gradient.
//
// Splines of order 4 need a fine mesh, but the waves that the Ewald split leaves to the mesh fit on a coarse one. The
// transform and the messages between ranks then have a quarter of the points.
#pragma once

#include "core/numeric/math.hpp"

namespace tessera::halving {

/// Of the B-splines on the fine mesh, and the coarse points along an axis that an atom may then reach.
inline constexpr int order = 4, width = 6;

/// Coarse point c takes tap(t) of fine point 2 c - lag + t, for t below `taps`.
inline constexpr int taps = 7, lag = taps - 1;

/// The even taps add up to one and so do the odd ones, which conserves charge. The two free values minimise the force
/// error in water. scripts/fit_splits.py has them too.
TESSERA_INLINE constexpr float tap(int t) {
  constexpr float outermost = 175.0F / 4096, next = 854.0F / 4096;
  switch (t) {
    case 0:
    case 6: return outermost;
    case 1:
    case 5: return next;
    case 2:
    case 4: return 0.5F - outermost;
    case 3: return 1 - 2 * next;
    default: return 0;
  }
}

/// The coarse points that an even number of fine points reach, if those start at an even one.
TESSERA_INLINE constexpr int coarse_points(int fine_points) { return (fine_points + lag) / 2; }

/// Calls write(c, value) for each coarse point of a line, in order, after read(f) for all f up to 2 c + 1. So the two
/// may share their memory. `Real` is a scalar or a vector pack.
template <class Real, class Read, class Write>
TESSERA_INLINE void restrict_line(int fine_points, Read read, Write write) {
  Real first(0.0F), second(0.0F), third(0.0F);  // what the next coarse points have got so far
  const int last = fine_points / 2;
  TESSERA_UNROLL
  for (int c = 0; c < last; ++c) {
    const Real even = read(2 * c), odd = read(2 * c + 1);
    write(c, mul_add(Real(tap(6)), even, first));
    first = mul_add(Real(tap(4)), even, mul_add(Real(tap(5)), odd, second));
    second = mul_add(Real(tap(2)), even, mul_add(Real(tap(3)), odd, third));
    third = mul_add(Real(tap(0)), even, Real(tap(1)) * odd);
  }
  write(last, first);
  write(last + 1, second);
  write(last + 2, third);
}

/// The transpose. It works from the line's end, so here too reads and writes may share their memory.
template <class Real, class Read, class Write>
TESSERA_INLINE void prolong_line(int fine_points, Read read, Write write) {
  const int last = fine_points / 2;
  Real first = read(last), second = read(last + 1), third = read(last + 2);
  TESSERA_UNROLL
  for (int c = last - 1; c >= 0; --c) {
    const Real own = read(c);
    write(2 * c + 1, mul_add(Real(tap(5)), first, mul_add(Real(tap(3)), second, Real(tap(1)) * third)));
    write(2 * c, mul_add(Real(tap(6)), own,
                         mul_add(Real(tap(4)), first, mul_add(Real(tap(2)), second, Real(tap(0)) * third))));
    third = second;
    second = first;
    first = own;
  }
}

/// One atom's weights on the coarse mesh, from those on the fine one. They start at fine point 2 c + parity, and at
/// coarse point c.
TESSERA_INLINE void restrict_weights(int parity, const float (&fine)[order], float (&coarse)[width]) {
  TESSERA_UNROLL
  for (int c = 0; c < width; ++c) {
    coarse[c] = 0;
    TESSERA_UNROLL
    for (int k = 0; k < order; ++k) {
      const int t = k + lag - 2 * c;
      coarse[c] = mul_add(parity == 0 ? tap(t) : tap(t + 1), fine[k], coarse[c]);
    }
  }
}

}  // namespace tessera::halving
