// The harmonic bond.
#pragma once

#include "core/bonded/form.hpp"
#include "core/bonded/geometry.hpp"

namespace tessera {

/// U = k/2 (r - length)^2.
struct Bond {
  static constexpr std::string_view plural = "bonds";
  static constexpr TupleKind kind{"bond", 2, Connectivity::bond};
  static constexpr int tag = 3;

  struct Term {
    std::array<int, 2> atoms;
    double k, length;
  };

  template <class Number>
  struct alignas(4 * sizeof(Number)) Values {
    Number k, length;
    Number length_low;    // what rounding took from `length`
    Number urey_bradley;  // 1 or 0; decides only the name under which the energy is reported
  };

  static ChemicalBond bond(const Term& term) { return {term.atoms, term.length, term.k}; }

  static void compile(const Term& term, TupleSink& sink, term::Index reported = term::bond) {
    const float length = narrow(term.length), flag = reported == term::bond ? 0 : 1;
    if (term.k != 0)
      sink.add<Bond>(term.atoms, {narrow(term.k), length, narrow(term.length - length), flag}, {reported});
  }

  template <class Number, class Real, class AddEnergy>
  TESSERA_INLINE static void forces(const Values<Number>& p, const float* /*coefficients*/, const Vec3<Real> (&x)[2],
                                    Vec3<Real> (&f)[2], AddEnergy&& add_energy) {
    const Vec3<Real> d = x[1] - x[0];
    const Real r2 = norm2(d), inv_r = inverse_sqrt(greater(r2, Real(least_length2))), r = r2 * inv_r;
    // The stretch is a small difference, so it takes the low parts of both lengths.
    const Real low = mul_add(Real(0.5) * inv_r, mul_add(-r, r, r2), Real(-p.length_low));
    const Real stretch = (r - Real(p.length)) + low, tension = Real(p.k) * stretch;
    f[0] = (tension * inv_r) * d;
    f[1] = -f[0];
    report_either(p.urey_bradley, term::bond, term::urey_bradley, Real(0.5) * tension * stretch, add_energy);
  }
};

}  // namespace tessera
