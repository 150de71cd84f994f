// The Morse bond (Morse, Phys. Rev. 34, 57, 1929).
#pragma once

#include "core/bonded/form.hpp"
#include "core/bonded/geometry.hpp"
#include "core/numeric/exponential.hpp"

namespace tessera {

/// U = depth (1 - exp(-beta (r - length)))^2.
struct MorseBond {
  static constexpr std::string_view plural = "morse_bonds";
  static constexpr TupleKind kind{"morse_bond", 2, Connectivity::bond};

  struct Term {
    std::array<int, 2> atoms;
    double length, depth, beta;  // nm, kJ/mol and 1/nm
  };

  template <class Number>
  struct alignas(4 * sizeof(Number)) Values {
    Number length, depth, beta, unused;
  };

  static ChemicalBond bond(const Term& t) {
    return {t.atoms, t.length, 2 * t.depth * t.beta * t.beta, t.depth * t.beta / 2};
  }

  static void compile(const Term& t, TupleSink& sink) {
    sink.add<MorseBond>(t.atoms, {narrow(t.length), narrow(t.depth), narrow(t.beta), 0}, {term::bond});
  }

  template <class Number, class Real, class AddEnergy>
  TESSERA_INLINE static void forces(const Values<Number>& p, const float* /*coefficients*/, const Vec3<Real> (&x)[2],
                                    Vec3<Real> (&f)[2], AddEnergy&& add_energy) {
    const Vec3<Real> d = x[1] - x[0];
    const Real r2 = norm2(d), inv_r = inverse_sqrt(greater(r2, Real(least_length2)));
    // The lower bound keeps the energy finite under any compression.
    const Real exponent = Real(p.beta) * mul_add(r2, inv_r, Real(-p.length));
    const Real remaining = decay(lesser(greater(exponent, Real(-20.0F)), Real(longest_decay)));
    const Real gone = Real(1.0F) - remaining, depth_gone = Real(p.depth) * gone;
    f[0] = (Real(2.0F) * Real(p.beta) * depth_gone * remaining * inv_r) * d;
    f[1] = -f[0];
    add_energy(term::bond, depth_gone * gone);
  }
};

}  // namespace tessera
