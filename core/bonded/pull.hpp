// Pulling on a coordinate of groups of atoms: what is pulled, the coordinates, and the potential.
#pragma once

#include <cstdint>
#include <vector>

#include "core/bonded/restraint.hpp"
#include "core/geometry/cell.hpp"
#include "core/geometry/free_axes.hpp"
#include "core/geometry/superposition.hpp"

namespace tessera {

enum class PullKind : std::uint8_t { distance, angle, dihedral, rmsd };
inline constexpr int most_pull_groups = 4;

/// What the weights of a group add up to. It is large so that integer sums round little.
inline constexpr double pull_group_weight = 1024;

struct PullAtom {
  double weight;
  Double3 reference;  // for the RMSD: nm from the reference's centre
  Int3 image;         // so many of each edge bring its molecule to the rest of the group
  std::int32_t group;
};

/// Coordinates are in nm or radians.
struct PullRule {
  PullKind kind;
  int groups;
  int first_atom[most_pull_groups];  // a group's atoms are consecutive
  Vec3<bool> axes;                   // that count in a distance
  bool is_signed;                    // the distance is the component along its one axis
  bool has_point;                    // the first group has no atoms, and its centre is `point`
  Double3 point;                     // nm; it does not follow the cell
  double reference_moment;           // the sum of w |reference|^2

  Well well;        // as it is at the first step
  bool from_start;  // the well's bounds count from the first value
  double speed;     // of the well, per step
  double force;     // constant, and towards greater values
  std::int64_t first_step;
  std::int64_t every;  // steps between samples; zero for none
};

/// The part of a `PullRule` that may be replaced while it acts.
struct PullBias {
  Well well;
  double force;

  bool operator==(const PullBias&) const = default;
};

struct PullModel {
  PullRule rule;
  std::vector<PullAtom> atoms;
};

/// The vector between two centres.
struct PullArm {
  Double3 vector, pulled;  // whole, and along the pulled axes
  bool ambiguous;          // another image is almost as near
};

/// The image of d that is shortest along the pulled axes. Open edges of the lattice are zero. Edges that `leans`
/// holds for are left alone.
TESSERA_INLINE PullArm pull_arm(const Cell& lattice, const Vec3<bool>& axes, Double3 d) {
  constexpr double safe = 0.49;  // of the way to the next image
  const auto masked = [&](const Double3& v) { return Double3{axes.x ? v.x : 0, axes.y ? v.y : 0, axes.z ? v.z : 0}; };
  const Double3 edges[] = {lattice({1, 0, 0}), lattice({0, 1, 0}), lattice({0, 0, 1})};
  double least_height = HUGE_VAL;
  Int3 reach{};
  TESSERA_UNROLL
  for (int axis = 2; axis >= 0; --axis) {
    const double height = edges[axis][axis];
    if (height == 0 || leans(lattice, axes, axis)) continue;
    d -= std::rint(d[axis] / height) * edges[axis];
    if (!axes[axis]) continue;
    least_height = lesser(least_height, height);
    reach[axis] = 1;
  }
  if (norm(masked(d)) < safe * least_height) return {d, masked(d), false};

  // In a skewed cell a neighbouring image may be nearer. Each move shortens d, so this ends.
  for (;;) {
    double farthest = 0;
    Double3 towards{};
    for (int n = 0; n < 27; ++n) {
      const Double3 image =
          lattice(vec_cast<double>(Int3{(n / 9 - 1) * reach.x, (n / 3 % 3 - 1) * reach.y, (n % 3 - 1) * reach.z}));
      const double overlap = dot(d, masked(image)), length2 = norm2(masked(image));
      if (!(overlap > farthest * length2)) continue;
      farthest = overlap / length2;
      towards = image;
    }
    if (!(farthest > 0.5 + 1e-9)) return {d, masked(d), farthest > safe};
    d -= towards;
  }
}

/// The distance, angle or dihedral of the points x. Writes the forces of a potential whose slope is one.
TESSERA_INLINE double centres_coordinate(const PullRule& rule, const Double3* x, Double3* f) {
  if (rule.kind == PullKind::dihedral) {
    const Twist<double> twist(x[0], x[1], x[2], x[3]);
    twist.forces(1, f);
    return radians(twist.turn());
  }
  if (rule.kind == PullKind::angle) {
    const Bend<double> bend(x[0], x[1], x[2]);
    bend.forces(1, f);
    return radians(bend.turn());
  }
  if (rule.is_signed) {
    f[0] = vec_cast<double>(rule.axes);
    f[1] = -f[0];
    return dot(f[0], x[1] - x[0]);
  }
  const Stretch stretch(x[0], x[1]);
  stretch.forces(1, f);
  return stretch.length();
}

/// The weighted RMSD after fitting. Under a potential whose slope is one, the force on an atom at x from the centre is
/// w gain (x - R reference).
struct Deviation {
  /// `second` is the sum of w x (x) x, and `cross` that of w reference (x) x.
  TESSERA_INLINE Deviation(const PullRule& rule, const Symmetric<double>& second, const Matrix3& cross)
      : rotation(best_rotation(cross)) {
    constexpr double least = 1e-6;  // nm; below it, rounding decides the direction
    const Matrix3 overlap{rotation({cross.x.x, cross.y.x, cross.z.x}), rotation({cross.x.y, cross.y.y, cross.z.y}),
                          rotation({cross.x.z, cross.y.z, cross.z.z})};  // the sum of w x (x) R reference
    const Symmetric<double> fitted{{overlap.x.x, overlap.y.y, overlap.z.z, overlap.x.y, overlap.x.z, overlap.y.z}};
    value = std::sqrt(greater(second.trace() + rule.reference_moment - 2 * fitted.trace(), 0.0) / pull_group_weight);
    gain = -1 / (greater(value, least) * pull_group_weight);
    for (int k = 0; k < Symmetric<double>::size; ++k) virial.value[k] = gain * (second.value[k] - fitted.value[k]);
  }

  Matrix3 rotation;
  double value, gain;
  Symmetric<double> virial;
};

struct PullPotential {
  double target;  // the middle of the well; where the well is open on one side, its bound
  double energy, slope;
};

/// `start` is the coordinate's first value.
TESSERA_INLINE PullPotential pull_potential(const PullRule& rule, double value, double start, std::int64_t step) {
  const double moved = (rule.from_start ? start : 0) + rule.speed * static_cast<double>(step - rule.first_step);
  const Well well{rule.well.k, rule.well.lower + moved, rule.well.upper + moved};
  const double excess = rule.kind == PullKind::dihedral ? well.periodic_excess(value) : well.excess(value);
  const double target = well.upper == HUGE_VAL    ? well.lower
                        : well.lower == -HUGE_VAL ? well.upper
                                                  : (well.lower + well.upper) / 2;
  return {target, well.k / 2 * excess * excess - rule.force * value, well.k * excess - rule.force};
}

}  // namespace tessera
