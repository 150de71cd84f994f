// The harmonic bond angle.
#pragma once

#include "core/bonded/harmonic_angle.hpp"

namespace tessera {

/// U = k/2 (theta - angle)^2, about the middle atom.
struct Angle {
  static constexpr std::string_view plural = "angles";
  static constexpr TupleKind kind{"angle", 3, Connectivity::bend};
  static constexpr int tag = 5;

  struct Term {
    std::array<int, 3> atoms;
    double k, angle;
  };

  template <class Number>
  using Values = HarmonicAngle<Number>;

  static void compile(const Term& term, TupleSink& sink) {
    if (term.k != 0) sink.add<Angle>(term.atoms, Values<float>::of(term.k, term.angle), {term::angle});
  }

  template <class Number, class Real, class AddEnergy>
  TESSERA_INLINE static void forces(const Values<Number>& p, const float* /*coefficients*/, const Vec3<Real> (&x)[3],
                                    Vec3<Real> (&f)[3], AddEnergy&& add_energy) {
    add_energy(term::angle, harmonic_angle<Real>(p, Bend<Real>(x[0], x[1], x[2]), f));
  }
};

}  // namespace tessera
