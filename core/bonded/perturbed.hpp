// The formulas of bonded terms and restraints between two sets of parameters.
#pragma once

#include "core/bonded/restraint.hpp"
#include "core/system/perturbed_law.hpp"

namespace tessera {

/// Writes the forces on `arity` atoms at `x`, and returns the energy.
TESSERA_NOINLINE inline double perturbed_forces(const PerturbedLaw& law, double lambda, int arity, const Double3* x,
                                                Double3* f) {
  const auto p = [&](int k) { return law.ends[0][k] + lambda * (law.ends[1][k] - law.ends[0][k]); };
  if (law.shape == PerturbedLaw::well) return restraint_forces({p(0), p(1), p(2)}, arity, x, f, {.linear_above = p(3)});
  if (law.shape == PerturbedLaw::of_vectors)
    return vector_angle_forces({p(0), p(1), p(1)}, law.multiplicity, arity, x, f);
  if (law.shape == PerturbedLaw::morse) {
    const Stretch stretch(x[0], x[1]);
    const double remaining = std::exp(-p(2) * (stretch.length() - p(0))), gone = 1 - remaining;
    stretch.forces(2 * p(1) * p(2) * gone * remaining, f);
    return p(1) * gone * gone;
  }
  const Twist<double> twist(x[0], x[1], x[2], x[3]);
  if (law.shape == PerturbedLaw::periodic) {
    const double phase = law.multiplicity * radians(twist.turn()) - p(1);
    twist.forces(-p(0) * law.multiplicity * std::sin(phase), f);
    return p(0) * (1 + std::cos(phase));
  }
  double energy = 0, slope = 0;  // by cos(phi - pi)
  for (int n = 5; n >= 0; --n) {
    slope = energy - slope * twist.turn().cos;
    energy = p(n) - energy * twist.turn().cos;
  }
  twist.forces(slope * twist.turn().sin, f);
  return energy;
}

/// dU/dlambda. In double precision a central difference is right to about 1e-8 of it.
TESSERA_INLINE double perturbed_slope(const PerturbedLaw& law, double lambda, int arity, const Double3* x) {
  constexpr double step = 1e-5;
  Double3 unused[4];
  return (perturbed_forces(law, lambda + step, arity, x, unused) -
          perturbed_forces(law, lambda - step, arity, x, unused)) /
         (2 * step);
}

}  // namespace tessera
