#include "src/engine/setup/ensemble.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "src/engine/setup/problem.hpp"

namespace tessera {

bool Ensemble::scales(int axis) const {
  if (barostat == Barostat::none || compliance[axis] == 0) return false;
  return coupling != (axis == 2 ? PressureCoupling::xy : PressureCoupling::z);
}

double Ensemble::hottest_scheduled() const {
  double hottest = annealing ? annealing->hottest() : 0;
  for (const GroupThermostat& group : groups) {
    if (group.schedule) hottest = std::max(hottest, group.schedule->hottest());
  }
  return hottest;
}

int steps_between_actions(double time, double dt, int most) {
  return static_cast<int>(std::clamp<double>(time / dt + 1e-9, 1, most));
}

int coupling_interval(int most, int rebuild_interval) {
  int best = rebuild_interval;
  for (int steps = best; steps <= most; steps += rebuild_interval) {
    if (schedule_period % steps == 0) best = steps;
  }
  return best;
}

std::string describe_ensemble(const Problem& problem) {
  const Ensemble& ensemble = problem.physics.ensemble;
  if (ensemble.thermostat == Thermostat::none) return "NVE";
  const auto every = [&](int most) {
    return fmt::format("every {} steps", coupling_interval(most, problem.initial.layout.rebuild_interval));
  };
  const TemperatureRamp& ramp = problem.physics.integration.temperature;
  std::string course =
      ramp.steps > 0 ? fmt::format(" after a ramp of {} steps from {:g} K", ramp.steps, ramp.initial) : "";
  if (ensemble.annealing) course = fmt::format(" after annealing through {} points", ensemble.annealing->points.size());
  if (!ensemble.groups.empty()) course += fmt::format(", or as set for {} groups", ensemble.groups.size());
  const std::string heat = fmt::format(
      "{:g} K{} ({})", ramp.final, course,
      ensemble.thermostat == Thermostat::langevin ? "langevin" : "v-rescale " + every(ensemble.thermostat_every));
  if (ensemble.barostat == Barostat::none) return "NVT at " + heat;
  constexpr std::array geometries = {"isotropic", "semi-isotropic", "anisotropic", "constant-area", "constant-height"};
  const Double3 each = Double3{ensemble.pressure, ensemble.pressure, ensemble.pressure} + ensemble.pressure_excess;
  std::string load = ensemble.pressure_excess == Double3{} ? fmt::format("{:g} bar", ensemble.pressure)
                                                           : fmt::format("{:g} {:g} {:g} bar", each.x, each.y, each.z);
  if (ensemble.surface_tension != 0)
    load += fmt::format(" with a surface tension of {:g} bar nm", ensemble.surface_tension);
  return fmt::format("NPT at {} and {} ({} {} {})", heat, load, geometries.at(static_cast<int>(ensemble.coupling)),
                     ensemble.barostat == Barostat::c_rescale ? "c-rescale" : "monte-carlo",
                     every(ensemble.barostat_every));
}

}  // namespace tessera
