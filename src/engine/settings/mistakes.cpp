// Input that can be simulated, but is most likely not what the user meant.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/numeric/graph.hpp"
#include "core/numeric/units.hpp"
#include "src/engine/settings/groups.hpp"
#include "src/formats/gromacs/preprocessor.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {

/// Fewer molecules than this are a cluster, which is often meant to be in vacuum.
constexpr int many_molecules = 32;

void check_box_is_present(Options& options, const Input& input, const Physics& physics) {
  const System& system = input.system;
  if (input.start->coordinates().cell || std::ssize(system.waters) < many_molecules) return;
  const bool stated = options.given("electrostatics") || system.preferences.electrostatics == Electrostatics::direct;
  if (stated && physics.interactions.electrostatics == Electrostatics::direct) return;
  options.refuse(Check::no_box,
                 fmt::format("the system has {} waters but no box, so it would be a droplet in vacuum. Give the box "
                             "with --box or --extended-system, or ask for vacuum with --electrostatics direct",
                             system.waters.size()));
}

int count_molecules(const System& system) {
  compile::Components components(system.atoms.size());
  for (const ChemicalBond& bond : system.terms.bonds()) components.join(bond.atoms[0], bond.atoms[1]);
  for (const System::Constraint& constraint : system.constraints)
    components.join(constraint.atoms[0], constraint.atoms[1]);
  for (const System::VirtualSite& site : system.sites) components.join(site.atom, site.parents[0]);
  for (const System::Water& water : system.waters) {
    for (const int atom : water.atoms) components.join(water.atoms[0], atom);
  }
  std::vector<int> labels;
  return components.number(labels);
}

/// Whether the atoms keep to a small part of the box, unlike those of a gas. Some may have strayed.
bool are_huddled(const std::vector<Double3>& positions, const Double3& edges) {
  std::vector<double> along(positions.size());
  for (int axis = 0; axis < 3; ++axis) {
    std::ranges::transform(positions, along.begin(), [&](const Double3& position) { return position[axis]; });
    std::ranges::sort(along);
    if (along[along.size() * 3 / 4] - along[along.size() / 4] > edges[axis] / 4) return false;
  }
  return true;
}

/// Looks for a box that was given in angstroms, which makes the volume 1,000 times too large.
void check_density(Options& options, const Input& input, const Physics& physics) {
  constexpr double densest_liquid = 5;  // g/cm^3, with room to spare
  if (!options.has("box") || !physics.boundaries.any_periodic()) return;
  const Cell& box = input.box.value();
  double mass = input.fixed_mass;
  for (const System::Atom& atom : input.system.atoms) mass += atom.mass;
  const double density = mass / box.volume() / units::gram_per_cm3;
  const Double3 edges = edge_lengths(box);
  if (1000 * density > densest_liquid || count_molecules(input.system) < many_molecules) return;
  if (!are_huddled(input.start->coordinates().positions, edges)) return;
  options.refuse(
      Check::gas_density,
      fmt::format("the box of {0:g} x {1:g} x {2:g} nm leaves the liquid at a gas's density, {3:.2g} g/cm^3. "
                  "Lengths are in nm; if these are angstroms, write them as {0:g}A {1:g}A {2:g}A",
                  edges.x, edges.y, edges.z, density));
}

/// An unused define that has a value is let pass, since protocols give the same force constants to every system.
void check_defines(Options& options, const System& system) {
  for (const gromacs::Define& define : gromacs::parse_defines(options.texts("define"))) {
    if (!define.value.empty() || std::ranges::binary_search(system.tested_macros, define.name)) continue;
    std::vector<std::string> known = system.tested_macros;
    std::erase_if(known, [](const std::string& name) { return name.starts_with('_'); });  // force fields' own
    std::string advice = fmt::format("Remove it, or correct it to one that it tests: {}", fmt::join(known, ", "));
    if (known.empty()) advice = "Remove it, or add the #ifdef that it is meant for";
    if (system.family != Family::gromacs) advice = "Remove it, as only GROMACS topologies have macros";
    options.refuse(Check::unused_define,
                   fmt::format("the topology never uses the define {}, so it would have no effect. {}",
                               in_quotes(define.name), advice));
  }
}

void check_elements(Options& options, const System& system) {
  if (system.element_mismatch.empty()) return;
  options.refuse(Check::element_mismatch,
                 system.element_mismatch + ". Atoms are matched by order, so give a file that is in the topology's");
}

/// Only the command line is checked, since an INI file may hold pressure-coupling for those stages that have a
/// barostat.
void check_pressure_coupling(Options& options, const System& system, const Physics& physics) {
  constexpr std::array names = {"pressure-coupling", "pressure-xyz", "surface-tension"};
  const auto* given =
      std::ranges::find_if(names, [&](const char* name) { return options.given_on_command_line(name); });
  if (physics.ensemble.barostat != Barostat::none || given == names.end()) return;
  if (system.barostat && !options.chosen("barostat")) return;  // this command has no use for the System's
  options.refuse(Check::no_barostat,
                 fmt::format("--{} is given but there is no barostat, so the volume would stay fixed. Add "
                             "--barostat c-rescale or --barostat monte-carlo",
                             *given));
}

void warn_of_net_charge(const Input& input, const Physics& physics, Log& log) {
  constexpr double rounding = 0.02;  // e; charges have few decimals
  double charge = 0;
  for (const System::Atom& atom : input.system.atoms) charge += atom.charge;
  if (physics.interactions.electrostatics != Electrostatics::ewald || std::abs(charge) < rounding) return;
  log.warn(
      fmt::format("the system has a net charge of {:+g} e. Ewald sums offset it with a uniform background, which "
                  "draws ions towards membranes and proteins; add counterions",
                  std::round(charge * input.start->copies() * 100) / 100));
}

}  // namespace

OptionGroup mistake_options() {
  return {"Likely mistakes",
          {{"accept", value::repeated(value::one_of(check_names)), "", OnResume::may_change,
            "go ahead although this check would refuse"}}};
}

void refuse_likely_mistakes(Options& options, const Input& input, const Physics& physics, Log& log) {
  check_elements(options, input.system);
  check_defines(options, input.system);
  check_box_is_present(options, input, physics);
  check_density(options, input, physics);
  check_pressure_coupling(options, input.system, physics);
  warn_of_net_charge(input, physics, log);
}

}  // namespace tessera
