// The harmonic improper dihedral.
#pragma once

#include "core/bonded/harmonic_angle.hpp"

namespace tessera {

/// U = k/2 (phi - angle)^2, with the difference taken in [-pi, pi].
struct Improper {
  static constexpr std::string_view plural = "impropers";
  static constexpr TupleKind kind{"improper", 4, Connectivity::shape};
  static constexpr int tag = 8;

  struct Term {
    std::array<int, 4> atoms;
    double k, angle;
  };

  template <class Number>
  using Values = HarmonicAngle<Number>;

  static void compile(const Term& term, TupleSink& sink) {
    if (term.k != 0) sink.add<Improper>(term.atoms, Values<float>::of(term.k, term.angle), {term::improper});
  }

  template <class Number, class Real, class AddEnergy>
  TESSERA_INLINE static void forces(const Values<Number>& p, const float* /*coefficients*/, const Vec3<Real> (&x)[4],
                                    Vec3<Real> (&f)[4], AddEnergy&& add_energy) {
    add_energy(term::improper, harmonic_angle<Real>(p, Twist<Real>(x[0], x[1], x[2], x[3]), f));
  }
};

}  // namespace tessera
