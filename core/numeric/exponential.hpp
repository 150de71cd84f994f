// The exponential function for formulas. Vector packs overload `power_of_two` in their own namespace.
#pragma once

#include <cmath>
#include <concepts>

#include "core/numeric/math.hpp"

namespace tessera {

template <std::floating_point Real>
TESSERA_INLINE Real power_of_two(Real x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<Real, float>) {
    float y;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    return y;
  } else
#endif
  {
    return std::exp2(x);
  }
}

/// Arguments of `decay` stop here. Nothing is left of it there, even times the powers of x that go with it.
inline constexpr float longest_decay = 60;

/// exp(-x) for x from -60 to `longest_decay`.
template <class Real>
TESSERA_INLINE Real decay(Real x) {
  return power_of_two(Real(-1.44269504F) * x);
}

}  // namespace tessera
