#include "src/engine/setup/ensemble.hpp"

#include <fmt/core.h>

#include <array>

#include "src/engine/setup/problem.hpp"

namespace tessera {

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
  const std::string heat = fmt::format(
      "{:g} K{} ({})", ramp.final,
      ramp.steps > 0 ? fmt::format(" after a ramp of {} steps from {:g} K", ramp.steps, ramp.initial) : "",
      ensemble.thermostat == Thermostat::langevin ? "langevin" : "v-rescale " + every(ensemble.thermostat_every));
  if (ensemble.barostat == Barostat::none) return "NVT at " + heat;
  constexpr std::array geometries = {"isotropic", "semi-isotropic", "anisotropic"};
  return fmt::format(
      "NPT at {} and {:g} bar ({} {} {})", heat, ensemble.pressure, geometries.at(static_cast<int>(ensemble.coupling)),
      ensemble.barostat == Barostat::c_rescale ? "c-rescale" : "monte-carlo", every(ensemble.barostat_every));
}

}  // namespace tessera
