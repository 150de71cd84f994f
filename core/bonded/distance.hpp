// Terms that depend on one distance: bonds and 1-4 pairs.
#pragma once

#include "core/bonded/geometry.hpp"
#include "core/bonded/parameters.hpp"
#include "core/energy.hpp"

namespace tessera {

template <ParametersOf<Bond> P, class Real, class AddEnergy>
TESSERA_INLINE void tuple_forces(const P& p, const float* /*coefficients*/, const Vec3<Real> (&x)[Bond::arity],
                                 Vec3<Real> (&f)[Bond::arity], AddEnergy&& add_energy) {
  const Vec3<Real> d = x[1] - x[0];
  const Real r2 = norm2(d), inv_r = inverse_sqrt(greater(r2, Real(least_length2))), r = r2 * inv_r;
  // The stretch is a small difference, so it takes the low parts of both lengths.
  const Real low = mul_add(Real(0.5) * inv_r, mul_add(-r, r, r2), Real(-p.length_low));
  const Real stretch = (r - Real(p.length)) + low, tension = Real(p.k) * stretch;
  f[0] = (tension * inv_r) * d;
  f[1] = -f[0];
  const Real energy = Real(0.5) * tension * stretch;
  if (p.urey_bradley != 0) {
    add_energy(term::urey_bradley, energy);
  } else {
    add_energy(term::bond, energy);
  }
}

template <ParametersOf<ModifiedExclusion> P, class Real, class AddEnergy>
TESSERA_INLINE void tuple_forces(const P& p, const float* /*coefficients*/,
                                 const Vec3<Real> (&x)[ModifiedExclusion::arity],
                                 Vec3<Real> (&f)[ModifiedExclusion::arity], AddEnergy&& add_energy) {
  constexpr float least_r2 = 0.02F * 0.02F;  // nm^2; closer atoms count as this close, so that r^-14 stays finite
  const Vec3<Real> d = x[1] - x[0];
  const Real inv_r = inverse_sqrt(greater(norm2(d), Real(least_r2)));
  const Real inv_r2 = inv_r * inv_r, inv_r6 = inv_r2 * inv_r2 * inv_r2;
  const Real coulomb = Real(p.coulomb) * inv_r, repulsion = Real(p.c12) * inv_r6, lj = repulsion - Real(p.c6);
  f[1] = (mul_add(Real(6) * inv_r6, repulsion + lj, coulomb) * inv_r2) * d;
  f[0] = -f[1];
  add_energy(term::coulomb14, coulomb);
  add_energy(term::lj14, lj * inv_r6);
}

}  // namespace tessera
