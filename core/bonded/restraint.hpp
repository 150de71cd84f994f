// Flat-bottomed restraints on a distance, an angle or a dihedral. Equal bounds make them harmonic.
#pragma once

#include <cmath>
#include <numbers>

#include "core/bonded/geometry.hpp"
#include "core/bonded/restraint_tails.hpp"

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

/// An energy, and its derivative by a coordinate.
struct Penalty {
  double energy, slope;
};

/// At `excess` outside the well's bounds.
TESSERA_INLINE Penalty penalty(const Well& well, const RestraintTails& tails, double excess) {
  if (excess == 0) return {0, 0};
  const double k = well.k * (excess < 0 ? tails.share_below : tails.share_above);
  const double curved =
      excess < 0 ? greater(excess, tails.linear_below - well.lower) : lesser(excess, tails.linear_above - well.upper);
  return {k / 2 * curved * curved + k * curved * (excess - curved), k * curved};
}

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
TESSERA_INLINE double restraint_forces(const Well& well, int arity, const Double3* x, Double3* f,
                                       const RestraintTails& tails = {}) {
  const double excess =
      restrain(well, arity, x, f, [&](double outside) { return penalty(well, tails, outside).slope; });
  return penalty(well, tails, excess).energy;
}

/// Likewise for k (1 - cos(multiplicity (angle - lower))), with the angle between the vectors from atom 0 to 1 and from
/// 2 to 3. With two atoms, the second vector is the z axis.
TESSERA_INLINE double vector_angle_forces(const Well& well, int multiplicity, int arity, const Double3* x, Double3* f) {
  const Bend<double> bend(x[1] - x[0], {}, arity == 4 ? x[3] - x[2] : Double3{0, 0, 1});
  const double phase = multiplicity * (radians(bend.turn()) - well.lower);
  Double3 on_tips[3];
  bend.forces(well.k * multiplicity * std::sin(phase), on_tips);
  for (int tail = 0; tail < arity; tail += 2) {
    f[tail] = -on_tips[tail];
    f[tail + 1] = on_tips[tail];
  }
  return well.k * (1 - std::cos(phase));
}

/// A restraint on (sum of r^-6)^(-1/6) over pairs, as a nuclear Overhauser effect measures it. `apart(k)` is the vector
/// from the kth pair's first atom to its second, and `push(k, force)` takes the force on the second. Returns the
/// energy.
template <class Apart, class Push>
TESSERA_INLINE double summed_distance_forces(const Well& well, const RestraintTails& tails, int pairs, Apart apart,
                                             Push push) {
  const auto inverse_square = [](const Double3& d) { return 1 / greater(norm2(d), double{least_length2}); };
  double sum = 0;
  for (int k = 0; k < pairs; ++k) {
    const double inverse = inverse_square(apart(k));
    sum += inverse * inverse * inverse;
  }
  const double distance = 1 / std::sqrt(std::cbrt(sum));
  const Penalty found = penalty(well, tails, well.excess(distance));
  for (int k = 0; k < pairs; ++k) {
    const Double3 d = apart(k);
    const double inverse = inverse_square(d);
    push(k, (-found.slope * distance / sum * (inverse * inverse) * (inverse * inverse)) * d);
  }
  return found.energy;
}

}  // namespace tessera
