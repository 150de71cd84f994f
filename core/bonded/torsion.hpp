// Terms that are periodic in dihedral angles: Fourier series and correction maps.
#pragma once

#include <numbers>

#include "core/bonded/geometry.hpp"
#include "core/bonded/parameters.hpp"
#include "core/energy.hpp"

namespace tessera {

template <ParametersOf<Dihedral> P, class Coefficient, class Real, class AddEnergy>
TESSERA_INLINE void tuple_forces(const P& p, const Coefficient* coefficients, const Vec3<Real> (&x)[Dihedral::arity],
                                 Vec3<Real> (&f)[Dihedral::arity], AddEnergy&& add_energy) {
  const Twist<Real> twist(x[0], x[1], x[2], x[3]);
  const Coefficient* next = coefficients + p.first_coefficient;
  Turn<Real> multiple = twist.turn();
  Real energy(p.constant), slope(0), periodicity(1);
  for (int n = 0; n < p.order; ++n, next += 2) {
    const Real a = next[0], b = next[1];
    energy = mul_add(a, multiple.cos, mul_add(b, multiple.sin, energy));
    slope = mul_add(periodicity, mul_add(b, multiple.cos, -(a * multiple.sin)), slope);
    multiple = multiple + twist.turn();
    periodicity = periodicity + Real(1);
  }
  twist.forces(slope, f);
  if (p.improper != 0) {
    add_energy(term::improper, energy);
  } else {
    add_energy(term::dihedral, energy);
  }
}

/// A cubic polynomial and its derivative at one point.
template <class Real>
struct CubicAt {
  Real value, slope;

  TESSERA_INLINE CubicAt(Real c0, Real c1, Real c2, Real c3, Real t) {
    const Real linear = mul_add(c3, t, c2), quadratic = mul_add(linear, t, c1);
    value = mul_add(quadratic, t, c0);
    slope = mul_add(mul_add(c3, t, linear), t, quadratic);
  }
};

/// Where an angle lies on a periodic grid that starts at -pi.
template <class Real>
struct GridPlace {
  int cell;
  Real within;  // from 0 to 1

  TESSERA_INLINE GridPlace(Real angle, Real cells_per_radian, int size) {
    const Real middle = Real(0.5) * Real(size);
    cell = greater(0, lesser(static_cast<int>(mul_add(angle, cells_per_radian, middle)), size - 1));
    within = mul_add(angle, cells_per_radian, middle - Real(cell));
  }
};

template <class Real, class AddEnergy>
TESSERA_INLINE void tuple_forces(const CrossTerm::Parameters& p, const float* coefficients,
                                 const Vec3<Real> (&x)[CrossTerm::arity], Vec3<Real> (&f)[CrossTerm::arity],
                                 AddEnergy&& add_energy) {
  const Twist<Real> phi(x[0], x[1], x[2], x[3]), psi(x[4], x[5], x[6], x[7]);
  const Real cells_per_radian = Real(p.size) * Real(0.5 * std::numbers::inv_pi);
  const GridPlace<Real> u(radians(phi.turn()), cells_per_radian, p.size);
  const GridPlace<Real> v(radians(psi.turn()), cells_per_radian, p.size);
  const int first = p.first_coefficient + CrossTerm::cell_coefficients * (u.cell * p.size + v.cell);
  const float* c = coefficients + first;
  const CubicAt<Real> row0(c[0], c[1], c[2], c[3], v.within), row1(c[4], c[5], c[6], c[7], v.within);
  const CubicAt<Real> row2(c[8], c[9], c[10], c[11], v.within), row3(c[12], c[13], c[14], c[15], v.within);
  const CubicAt<Real> energy(row0.value, row1.value, row2.value, row3.value, u.within);
  const CubicAt<Real> along_v(row0.slope, row1.slope, row2.slope, row3.slope, u.within);
  phi.forces(energy.slope * cells_per_radian, f);
  psi.forces(along_v.value * cells_per_radian, f + 4);
  add_energy(term::cmap, energy.value);
}

}  // namespace tessera
