// Terms that are harmonic in an angle: bond angles and impropers.
#pragma once

#include "core/bonded/geometry.hpp"
#include "core/bonded/parameters.hpp"
#include "core/energy.hpp"

namespace tessera {

/// Writes the forces on a Bend or a Twist and returns the energy.
template <class Real, class P, class Geometry>
TESSERA_INLINE Real harmonic_angle(const P& p, const Geometry& geometry, Vec3<Real>* f) {
  // Turning back by the rest angle first keeps small differences precise, and wraps them into [-pi, pi].
  const Real excess = radians(geometry.turn() + Turn<Real>{p.cos_rest, -p.sin_rest}), slope = Real(p.k) * excess;
  geometry.forces(slope, f);
  return Real(0.5) * slope * excess;
}

template <ParametersOf<Angle> P, class Real, class AddEnergy>
TESSERA_INLINE void tuple_forces(const P& p, const float* /*coefficients*/, const Vec3<Real> (&x)[Angle::arity],
                                 Vec3<Real> (&f)[Angle::arity], AddEnergy&& add_energy) {
  add_energy(term::angle, harmonic_angle<Real>(p, Bend<Real>(x[0], x[1], x[2]), f));
}

template <ParametersOf<Improper> P, class Real, class AddEnergy>
TESSERA_INLINE void tuple_forces(const P& p, const float* /*coefficients*/, const Vec3<Real> (&x)[Improper::arity],
                                 Vec3<Real> (&f)[Improper::arity], AddEnergy&& add_energy) {
  add_energy(term::improper, harmonic_angle<Real>(p, Twist<Real>(x[0], x[1], x[2], x[3]), f));
}

}  // namespace tessera
