#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>

#include "core/error.hpp"
#include "src/engine/settings/groups.hpp"

namespace tessera {
namespace {

// In the order of their enumerations.
constexpr std::array<std::string_view, 3> barostat_names = {"none", "c-rescale", "monte-carlo"};
constexpr std::array<std::string_view, 5> coupling_names = {"isotropic", "semi-isotropic", "anisotropic", "z", "xy"};

constexpr value::Unit per_pressure[] = {{"/bar", 1}, {"/atm", 1 / 1.01325}, {"/GPa", 1e-4}};
constexpr value::Unit tension[] = {{"bar*nm", 1}, {"mN/m", 10}, {"dyn/cm", 10}};

/// The steps in `time`, but no more than 50, at which a coupling costs only a few percent of a GPU's speed.
int steps_between_actions(double time, double dt) { return static_cast<int>(std::clamp(time / dt + 1e-9, 1.0, 50.0)); }

void choose_thermostat(Options& options, Physics& physics) {
  Ensemble& ensemble = physics.ensemble;
  ensemble.thermostat = options.choice<Thermostat>("thermostat");
  if (ensemble.thermostat != Thermostat::v_rescale) {
    return options.ignore("thermostat-time", "the thermostat is not v-rescale");
  }
  ensemble.thermostat_time = options.number("thermostat-time");
  ensemble.thermostat_every = steps_between_actions(ensemble.thermostat_time / 4, physics.integration.dt);
}

void require_barostat_to_apply(const Options& options, const Input& input, const Physics& physics) {
  const auto fail = [&](std::string_view cause) {
    options.fail("barostat",
                 fmt::format("{}{}", cause, options.given("barostat") ? "" : "; --barostat none turns it off"));
  };
  if (!physics.boundaries.all_periodic()) fail("it needs a box with three periodic axes");
  if (physics.ensemble.thermostat == Thermostat::none) fail("it needs a thermostat");
  if (physics.integration.temperature.final == 0) fail("it needs a temperature above zero");
  if (has_fixed_atoms(input.system)) fail("fixed atoms cannot follow the cell; restrain their positions instead");
}

/// Refuses a barostat that cannot be followed, unless the user has put another in its place.
void require_replacement(const Options& options, const System::Barostat& stated, Log& log) {
  if (options.chosen("barostat") && options.text("barostat") == "none") return;
  const std::string cause = fmt::format("{} has {}, which is not supported", stated.source, stated.unsupported);
  if (options.chosen("barostat") && options.chosen("pressure-coupling")) {
    return log.warn(cause + "; the options barostat and pressure-coupling apply instead");
  }
  const std::string refusal = cause + ". Give --barostat none, or choose both --barostat and --pressure-coupling";
  if (options.command() != Command::info) throw InputError(refusal);
  log.warn("a run would be refused: " + refusal);
}

void choose_cell_rescaling(Options& options, Physics& physics) {
  Ensemble& ensemble = physics.ensemble;
  const double dt = physics.integration.dt;
  ensemble.barostat_time = options.number("barostat-time");
  ensemble.compressibility = options.number("compressibility");
  options.prefer("barostat-every", std::to_string(steps_between_actions(ensemble.barostat_time / 25, dt)),
                 "from barostat-time");
  if (options.number("barostat-every") * dt > ensemble.barostat_time / 5) {
    options.fail("barostat-every",
                 fmt::format("it must be at most a fifth of the barostat-time of {:g} ps", ensemble.barostat_time));
  }
}

}  // namespace

OptionGroup ensemble_options() {
  using enum OnResume;
  return {
      "Pressure",
      {
          {"barostat", value::one_of(barostat_names), "none", must_match,
           "how the pressure is held; by default as an OpenMM System has it"},
          {"pressure", value::number(-1e4, 1e6, value::pressure), "1", must_match, "of the barostat"},
          {"pressure-coupling", value::one_of(coupling_names), "isotropic", must_match,
           "scale all axes together, x and y apart from z, each alone, only z, or only x and y"},
          {"pressure-xyz", value::three_numbers(-1e4, 1e6, value::pressure), "", must_match,
           "a pressure for each axis, in place of the one for all"},
          {"surface-tension", value::number(-1e5, 1e5, tension), "", must_match,
           "of each of two surfaces that are normal to z"},
          {"barostat-time", value::number(0.5, 1e4, value::time), "5", must_match, "the time constant of c-rescale"},
          {"compressibility", value::number(1e-8, 10, per_pressure), "4.5e-5", must_match,
           "an estimate for c-rescale, which sets only how fast the cell responds"},
          {"compressibility-xyz", value::three_numbers(0, 10, per_pressure), "", must_match,
           "one for each axis; 0 holds that axis"},
          {"barostat-every", value::steps(1, schedule_period), "", must_match,
           "the most steps between the barostat's actions; by default 100 for monte-carlo, and up to 50 otherwise"},
      }};
}

void prefer_stated_baths(Options& options, const Input& input, Log& log) {
  if (options.command() == Command::energy || options.command() == Command::minimize) return;
  if (const std::optional<double> temperature = input.system.thermostat_temperature) {
    options.prefer("temperature", value::spelling(*temperature), "the System's AndersenThermostat");
  }
  if (!input.system.barostat) return;
  const System::Barostat& stated = *input.system.barostat;
  if (options.text("thermostat") == "none") {
    options.prefer("barostat", "none", fmt::format("{} would need a thermostat", stated.source));
  }
  options.prefer("temperature", value::spelling(stated.temperature), stated.source);
  options.prefer("pressure", value::spelling(stated.pressure), stated.source);
  if (!stated.unsupported.empty()) return require_replacement(options, stated, log);
  options.prefer("barostat", "monte-carlo", stated.source);
  options.prefer("pressure-coupling", stated.coupling, stated.source);
  if (options.choice<Barostat>("barostat") == Barostat::monte_carlo) {
    options.prefer("barostat-every", std::to_string(std::min(stated.every, schedule_period)), stated.source);
  }
}

void choose_ensemble(Options& options, const Input& input, Physics& physics) {
  choose_thermostat(options, physics);
  Ensemble& ensemble = physics.ensemble;
  ensemble.barostat = options.choice<Barostat>("barostat");
  if (ensemble.barostat != Barostat::c_rescale) {
    for (const auto* name : {"barostat-time", "compressibility"}) options.ignore(name, "the barostat is not c-rescale");
  }
  if (ensemble.barostat == Barostat::none) {
    for (const auto* name : {"pressure", "pressure-coupling", "barostat-every"}) {
      options.ignore(name, "there is no barostat");
    }
    return;
  }
  require_barostat_to_apply(options, input, physics);
  ensemble.pressure = options.number("pressure");
  ensemble.coupling = options.choice<PressureCoupling>("pressure-coupling");
  if (ensemble.barostat == Barostat::c_rescale) choose_cell_rescaling(options, physics);
  options.prefer("barostat-every", std::to_string(schedule_period), "default");
  ensemble.barostat_every = static_cast<int>(options.integer("barostat-every"));
}

}  // namespace tessera
