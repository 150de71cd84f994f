// How a restraint on a distance, an angle or a dihedral departs from two equal parabolas.
#pragma once

#include <limits>

namespace tessera {

struct RestraintTails {
  /// In nm or radians. Outside these two, the energy goes on as a straight line.
  double linear_below = -std::numeric_limits<double>::infinity();
  double linear_above = std::numeric_limits<double>::infinity();
  /// The restraint's force constant is multiplied by these below its lower bound and above its upper one.
  double share_below = 1, share_above = 1;

  bool operator==(const RestraintTails&) const = default;
};

}  // namespace tessera
