// What bond angles and impropers share: U = k/2 (angle - rest)^2.
#pragma once

#include <cmath>

#include "core/bonded/form.hpp"
#include "core/bonded/geometry.hpp"

namespace tessera {

template <class Number>
struct alignas(4 * sizeof(Number)) HarmonicAngle {
  Number k, cos_rest, sin_rest, unused;

  static HarmonicAngle of(double k, double rest) {
    return {narrow(k), narrow(std::cos(rest)), narrow(std::sin(rest)), 0};
  }
};

/// Writes the forces on a Bend or a Twist and returns the energy.
template <class Real, class P, class Geometry>
TESSERA_INLINE Real harmonic_angle(const P& p, const Geometry& geometry, Vec3<Real>* f) {
  // Turning back by the rest angle first keeps small differences precise, and wraps them into [-pi, pi].
  const Real excess = radians(geometry.turn() + Turn<Real>{p.cos_rest, -p.sin_rest}), slope = Real(p.k) * excess;
  geometry.forces(slope, f);
  return Real(0.5) * slope * excess;
}

}  // namespace tessera
