// Flat-bottomed restraints on a distance, an angle or a dihedral. Equal bounds make them harmonic.
#pragma once

#include <cmath>
#include <numbers>

#include "core/bonded/geometry.hpp"

namespace tessera {

/// U = k/2 d^2 at d outside the bounds, which are in nm or radians.
struct Well {
  double k, lower, upper;

  bool operator==(const Well&) const = default;
  TESSERA_INLINE double excess(double value) const { return value - greater(lower, lesser(value, upper)); }
  /// For a value of which any turn will do.
  TESSERA_INLINE double periodic_excess(double angle) const {
    constexpr double turn = 2 * std::numbers::pi;
    return excess(angle - turn * std::round((angle - (lower + upper) / 2) / turn));
  }
};

/// The distance of two atoms, with the members of `Bend` and `Twist`.
class Stretch {
 public:
  TESSERA_INLINE Stretch(const Double3& x0, const Double3& x1) : d_(x1 - x0), length_(norm(d_)) {}

  TESSERA_INLINE double length() const { return length_; }
  TESSERA_INLINE void forces(double slope, Double3* f) const {
    f[0] = (length_ > 0 ? slope / length_ : 0) * d_;
    f[1] = -f[0];
  }

 private:
  Double3 d_;
  double length_;
};

/// Writes the forces on `arity` atoms at `x`, where `slope(excess)` is the potential's, and returns the excess.
template <class Slope>
TESSERA_INLINE double restrain(const Well& well, int arity, const Double3* x, Double3* f, Slope slope) {
  const auto apply = [&](const auto& geometry, double excess) {
    geometry.forces(slope(excess), f);
    return excess;
  };
  if (arity == 2) {
    const Stretch stretch(x[0], x[1]);
    return apply(stretch, well.excess(stretch.length()));
  }
  if (arity == 3) {
    const Bend<double> bend(x[0], x[1], x[2]);
    return apply(bend, well.excess(radians(bend.turn())));
  }
  const Twist<double> twist(x[0], x[1], x[2], x[3]);
  return apply(twist, well.periodic_excess(radians(twist.turn())));
}

/// Writes the forces and returns the energy.
TESSERA_INLINE double restraint_forces(const Well& well, int arity, const Double3* x, Double3* f) {
  const double excess = restrain(well, arity, x, f, [&](double outside) { return well.k * outside; });
  return well.k / 2 * excess * excess;
}

}  // namespace tessera
