// The 1-4 pair.
#pragma once

#include "core/bonded/form.hpp"
#include "core/numeric/units.hpp"
#include "core/system/system.hpp"

namespace tessera {

/// Plain Coulomb and Lennard-Jones terms with no cutoff. It excludes nothing by itself.
struct Pair14 {
  static constexpr std::string_view plural = "pairs_14";
  static constexpr TupleKind kind{"modified_exclusion", 2, Connectivity::pair};
  static constexpr int tag = 9;

  struct Term {
    std::array<int, 2> atoms;
    double charge_product;  // e^2, already scaled
    System::LennardJones lj;
  };

  /// U = coulomb / r + c12 / r^12 - c6 / r^6.
  template <class Number>
  struct alignas(4 * sizeof(Number)) Values {
    Number coulomb, c6, c12, unused;
  };

  static void compile(const Term& pair, TupleSink& sink) {
    if (pair.charge_product == 0 && pair.lj.c6 == 0 && pair.lj.c12 == 0) return;
    sink.add<Pair14>(pair.atoms,
                     {narrow(units::coulomb * pair.charge_product), narrow(pair.lj.c6), narrow(pair.lj.c12), 0},
                     {term::coulomb14, term::lj14});
  }

  template <class Number, class Real, class AddEnergy>
  TESSERA_INLINE static void forces(const Values<Number>& p, const float* /*coefficients*/, const Vec3<Real> (&x)[2],
                                    Vec3<Real> (&f)[2], AddEnergy&& add_energy) {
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
};

}  // namespace tessera
