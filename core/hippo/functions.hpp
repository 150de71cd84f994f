// Elementary functions of HIPPO's formulas. Vector packs overload the scalar ones in their own namespace.
#pragma once

#include <cmath>
#include <concepts>

#include "core/numeric/exponential.hpp"
#include "core/numeric/math.hpp"

/// Keeps the next loop from being unrolled.
#ifdef __CUDA_ARCH__
#define TESSERA_ROLLED _Pragma("unroll 1")
#else
#define TESSERA_ROLLED
#endif

namespace tessera::hippo {

TESSERA_INLINE bool any(bool condition) { return condition; }
TESSERA_INLINE bool all(bool condition) { return condition; }

/// 1 / x, within 1 ulp.
template <std::floating_point Real>
TESSERA_INLINE Real reciprocal(Real x) {
#ifdef __CUDA_ARCH__
  float y;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
  return y;
#else
  return 1 / x;
#endif
}

/// exp(x^2) erfc(x) for x >= 0. The error of erfc is below 1e-8, rounding aside.
template <class Real>
TESSERA_INLINE Real scaled_erfc(Real x) {
  constexpr float fit[] = {0.0901491089F, -0.482750774F, 0.835171213F, -0.353281063F,
                           0.447323597F,  0.204878724F,  0.258509187F};
  const Real t = reciprocal(mul_add(Real(0.45F), x, Real(1.0F)));
  Real sum(fit[0]);
  TESSERA_UNROLL
  for (int k = 1; k < 7; ++k) sum = mul_add(sum, t, Real(fit[k]));
  return sum * t;
}

}  // namespace tessera::hippo
