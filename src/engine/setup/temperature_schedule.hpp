// A temperature that goes linearly from point to point, as in simulated annealing.
#pragma once

#include <cstdint>
#include <vector>

#include "core/system/settings.hpp"

namespace tessera {

/// It stays at the first point's temperature before that point, and at the last one's after it unless it repeats.
struct TemperatureSchedule {
  struct Point {
    std::int64_t step;
    double temperature;  // K
  };
  std::vector<Point> points;  // at least one, in order. Two at one step make a jump.
  bool repeats = false;       // the last point's step is then the period, and is above zero

  /// The straight piece that starts at or before `step`, extended back to step 0. It holds until just before its
  /// `steps`, or for ever if that is zero.
  TemperatureRamp piece_at(std::int64_t step) const;
  double hottest() const;
  double coldest() const;
};

}  // namespace tessera
