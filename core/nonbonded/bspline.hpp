// Cardinal B-splines, which carry charges to the Ewald mesh and forces back.
#pragma once

#include "core/numeric/math.hpp"

namespace tessera {

/// For an atom that lies t in [0, 1) past a mesh point: the weights of that point and the next Order - 1, and their
/// derivatives by t. `Real` is a scalar or a vector pack.
template <int Order, class Real>
TESSERA_INLINE void bspline(Real t, Real (&weight)[Order], Real (&slope)[Order]) {
  const Real s = Real(1.0F) - t, half_t2 = Real(0.5F) * t * t, half_s2 = Real(0.5F) * s * s;
  weight[0] = half_s2 * (Real(1.0F / 3) * s);
  weight[1] = mul_add(half_t2, t - Real(2.0F), Real(2.0F / 3));
  weight[2] = mul_add(half_s2, s - Real(2.0F), Real(2.0F / 3));
  weight[3] = half_t2 * (Real(1.0F / 3) * t);
  if constexpr (Order == 4) {
    slope[0] = -half_s2;
    slope[1] = t * mul_add(Real(1.5F), t, Real(-2.0F));
    slope[2] = s * mul_add(Real(-1.5F), s, Real(2.0F));
    slope[3] = half_t2;
  }
  // De Boor's recursion, from order n to n + 1.
  TESSERA_UNROLL
  for (int n = 4; n < Order; ++n) {
    if (n == Order - 1) {
      slope[0] = -weight[0];
      TESSERA_UNROLL
      for (int k = 1; k < n; ++k) slope[k] = weight[k - 1] - weight[k];
      slope[n] = weight[n - 1];
    }
    const Real scale(1.0F / static_cast<float>(n));
    weight[n] = scale * t * weight[n - 1];
    TESSERA_UNROLL
    for (int k = n - 1; k > 0; --k) {
      const Real rising = t + Real(static_cast<float>(n - k)), falling = s + Real(static_cast<float>(k));
      weight[k] = scale * mul_add(rising, weight[k - 1], falling * weight[k]);
    }
    weight[0] = scale * s * weight[0];
  }
}

}  // namespace tessera
