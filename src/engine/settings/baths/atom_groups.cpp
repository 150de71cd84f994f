// The options temperature-group and com-group.
#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "src/engine/settings/baths/schedule_text.hpp"
#include "src/engine/settings/groups.hpp"
#include "src/formats/selection/selection.hpp"
#include "src/options/field_lists.hpp"

namespace tessera {
namespace {

/// Each group costs a pass over the atoms whenever it is acted on.
constexpr int most_groups = 32;

/// Numbers the atoms by the value of the option that selects them. All others form one more group, if any of them
/// moves.
std::vector<std::uint8_t> divide_atoms(const Options& options, std::string_view name, const System& system) {
  const auto named = static_cast<std::uint8_t>(options.texts(name).size());
  if (options.texts(name).size() > most_groups) options.fail(name, fmt::format("there are more than {}", most_groups));
  const Selector selector = make_selector(options, system);
  std::vector<std::uint8_t> of_atom(system.atoms.size(), named);
  std::uint8_t group = 0;
  for_each_value(options, name, [&](const std::string& text) {
    for (const int atom : selector.select(fields_of(text).front())) {
      if (of_atom[atom] != named) {
        throw InputError(
            fmt::format("{} is in groups {} and {}", describe_atom(system, atom), of_atom[atom] + 1, group + 1));
      }
      of_atom[atom] = group;
    }
    ++group;
  });
  for (std::size_t atom = 0; atom < of_atom.size(); ++atom) {
    if (of_atom[atom] == named && system.atoms[atom].mass == 0) of_atom[atom] = 0;
  }
  return of_atom;
}

GroupThermostat read_thermostat(std::string_view text, double usual_time, double dt) {
  const std::vector<std::string_view> fields = fields_of(text);
  if (fields.size() > 3) fail_form("ATOMS[,T[,TIME]]", text);
  GroupThermostat own{.time = usual_time};
  if (fields.size() > 1 && folded(fields[1]) != "bath") own.schedule = parse_schedule(fields[1], dt);
  if (fields.size() < 3) return own;
  const bool is_off = folded(fields[2]) == "off";
  own.time = is_off ? 0 : value::parse_quantity(value::number(1e-4, 1e6, value::time).canonical(fields[2], {}), {});
  return own;
}

void choose_temperature_groups(Options& options, const System& system, Physics& physics) {
  constexpr std::string_view name = "temperature-group";
  Ensemble& ensemble = physics.ensemble;
  Integration& integration = physics.integration;
  if (ensemble.thermostat == Thermostat::none) options.ignore(name, "there is no thermostat");
  if (!options.has(name)) return;
  const bool is_langevin = ensemble.thermostat == Thermostat::langevin;
  const double usual_time = is_langevin ? 1 / integration.friction : ensemble.thermostat_time;
  physics.temperature_groups = divide_atoms(options, name, system);
  for_each_value(options, name, [&](const std::string& text) {
    const GroupThermostat& own = ensemble.groups.emplace_back(read_thermostat(text, usual_time, integration.dt));
    if (physics.exchanges && own.schedule) {
      throw InputError("exchanges need one temperature in each replica; write bath for that of the group");
    }
  });
  ensemble.groups.resize(std::ranges::max(physics.temperature_groups) + 1, {.time = usual_time});

  const auto is_usual = [&](const GroupThermostat& own) { return !own.schedule && own.time == usual_time; };
  if (is_langevin && std::ranges::all_of(ensemble.groups, is_usual)) return;
  for (const GroupThermostat& own : ensemble.groups) {
    if (is_langevin) {
      integration.group_frictions.push_back(own.time > 0 ? 1 / own.time : 0);
    } else if (own.time > 0) {
      ensemble.thermostat_every =
          std::min(ensemble.thermostat_every, steps_between_actions(own.time / 4, integration.dt));
    }
  }
}

}  // namespace

void choose_atom_groups(Options& options, const Input& input, Physics& physics) {
  choose_temperature_groups(options, input.system, physics);
  if (!physics.removes_com_motion) options.ignore("com-group", "remove-com-motion is off");
  if (!options.has("com-group")) return;
  for_each_value(options, "com-group", [](const std::string& text) {
    if (fields_of(text).size() > 1) fail_form("one selection", text);
  });
  physics.com_groups = divide_atoms(options, "com-group", input.system);
}

}  // namespace tessera
