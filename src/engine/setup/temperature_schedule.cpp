#include "src/engine/setup/temperature_schedule.hpp"

#include <algorithm>

namespace tessera {

TemperatureRamp TemperatureSchedule::piece_at(std::int64_t step) const {
  const std::int64_t origin = repeats ? step - step % points.back().step : 0;
  const auto next = std::ranges::upper_bound(points, step - origin, {}, &Point::step);
  if (next == points.end()) return {points.back().temperature, points.back().temperature, 0};
  const std::int64_t end = origin + next->step;
  if (next == points.begin()) return {next->temperature, next->temperature, end};
  const Point& last = next[-1];
  const double slope = (next->temperature - last.temperature) / static_cast<double>(next->step - last.step);
  // Rounding must not take a piece that starts at 0 K below that, where the thermostat's noise has no square root.
  const double margin = slope > 0 ? 1e-14 * slope * static_cast<double>(end) : 0;
  return {next->temperature - slope * static_cast<double>(end) + margin, next->temperature + margin, end};
}

double TemperatureSchedule::hottest() const { return std::ranges::max(points, {}, &Point::temperature).temperature; }
double TemperatureSchedule::coldest() const { return std::ranges::min(points, {}, &Point::temperature).temperature; }

}  // namespace tessera
