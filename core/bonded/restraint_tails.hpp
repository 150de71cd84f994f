// How a restraint on a distance, an angle or a dihedral departs from two equal parabolas.
#pragma once

#include <cmath>

namespace tessera {

struct RestraintTails {
  /// In nm or radians. Outside these two, the energy goes on as a straight line.
  double linear_below = -HUGE_VAL, linear_above = HUGE_VAL;
  /// The restraint's force constant is multiplied by these below its lower bound and above its upper one.
  double share_below = 1, share_above = 1;

  bool operator==(const RestraintTails&) const = default;
};

}  // namespace tessera
