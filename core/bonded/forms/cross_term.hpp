// The CMAP correction on two dihedrals.
#pragma once

#include <numbers>
#include <vector>

#include "core/bonded/form.hpp"
#include "core/bonded/geometry.hpp"
#include "core/system/system.hpp"

namespace tessera {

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

/// The energy is interpolated in one of the system's `correction_maps`.
struct CrossTerm {
  static constexpr std::string_view plural = "cross_terms";
  static constexpr TupleKind kind{"cross_term", 8, Connectivity::shape};
  static constexpr int tag = 12, cell_coefficients = 16;

  struct Term {
    std::array<int, 8> atoms;  // those of phi, then those of psi
    int map;
  };

  /// Cell (i, j) is number i * size + j. Its coefficient 4 m + n multiplies u^m v^n, with u and v running from 0 to 1.
  struct alignas(8) Parameters {
    std::int32_t size, first_coefficient;
  };

  /// Fits each map that is used once.
  static void compile_all(const System& system, TupleSink& sink);

  template <class Real, class AddEnergy>
  TESSERA_INLINE static void forces(const Parameters& p, const float* coefficients, const Vec3<Real> (&x)[8],
                                    Vec3<Real> (&f)[8], AddEnergy&& add_energy) {
    const Twist<Real> phi(x[0], x[1], x[2], x[3]), psi(x[4], x[5], x[6], x[7]);
    const Real cells_per_radian = Real(p.size) * Real(0.5 * std::numbers::inv_pi);
    const GridPlace<Real> u(radians(phi.turn()), cells_per_radian, p.size);
    const GridPlace<Real> v(radians(psi.turn()), cells_per_radian, p.size);
    const int first = p.first_coefficient + cell_coefficients * (u.cell * p.size + v.cell);
    const float* c = coefficients + first;
    const CubicAt<Real> row0(c[0], c[1], c[2], c[3], v.within), row1(c[4], c[5], c[6], c[7], v.within);
    const CubicAt<Real> row2(c[8], c[9], c[10], c[11], v.within), row3(c[12], c[13], c[14], c[15], v.within);
    const CubicAt<Real> energy(row0.value, row1.value, row2.value, row3.value, u.within);
    const CubicAt<Real> along_v(row0.slope, row1.slope, row2.slope, row3.slope, u.within);
    phi.forces(energy.slope * cells_per_radian, f);
    psi.forces(along_v.value * cells_per_radian, f + 4);
    add_energy(term::cmap, energy.value);
  }
};

}  // namespace tessera
