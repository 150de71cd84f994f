#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "core/nonbonded/splitting.hpp"
#include "src/engine/settings/groups.hpp"
#include "src/engine/settings/hippo.hpp"

namespace tessera {
namespace {

// In the order of their enumerations.
constexpr std::array<std::string_view, 3> electrostatics_names = {"ewald", "reaction-field", "direct"};
constexpr std::array<std::string_view, 6> modifier_names = {"none",          "shift",        "switch",
                                                            "charmm-switch", "force-switch", "gromacs-switch"};
constexpr std::array<std::string_view, 4> dispersion_names = {"openmm", "amber", "gromacs", "gromacs-c6"};

constexpr value::Unit field_strength[] = {{"V/nm", 1}, {"mV/nm", 1e-3}, {"V/A", 10}};

constexpr std::array<std::string_view, 8> periodic_names = {"xyz", "xy", "xz", "yz", "x", "y", "z", "none"};
constexpr std::array<std::string_view, 3> constraint_names = {"h-bonds", "none", "all-bonds"};

std::string_view name_of(Electrostatics kind) { return electrostatics_names.at(static_cast<int>(kind)); }
std::string_view name_of(LjModifier kind) { return modifier_names.at(static_cast<int>(kind)); }

struct Convention {
  std::string_view family;
  double cutoff;
  LjModifier modifier;
  bool dispersion_correction;
};

Convention convention_of(Family family) {
  switch (family) {
    case Family::charmm: return {"CHARMM", 1.2, LjModifier::force_switch, false};
    case Family::gromacs: return {"GROMACS", 1.0, LjModifier::shift, false};
    case Family::openmm: return {"OpenMM", 1.0, LjModifier::none, true};
    case Family::amber: break;
  }
  return {"Amber", 0.9, LjModifier::none, true};
}

void choose_boundaries(Options& options, const Input& input, Physics& physics) {
  const bool has_box = input.start->coordinates().cell.has_value();
  const System::Preferences& wanted = input.system.preferences;
  if (options.has("periodic") && options.text("periodic") != "xyz") {
    const bool none = options.text("periodic") == "none";
    options.prefer("electrostatics", name_of(none ? Electrostatics::direct : Electrostatics::reaction_field),
                   "Ewald sums need three periodic axes");
  }
  // A force field may expect a reaction field, but not that a system without a box has one.
  const bool is_vacuum = !has_box && input.system.family == Family::gromacs;
  if (wanted.electrostatics && !is_vacuum)
    options.prefer("electrostatics", name_of(*wanted.electrostatics), wanted.source);
  options.prefer("electrostatics", name_of(has_box ? Electrostatics::ewald : Electrostatics::direct),
                 has_box ? "there is a box" : "there is no box");
  const auto electrostatics = options.choice<Electrostatics>("electrostatics");
  if (electrostatics == Electrostatics::direct) options.prefer("periodic", "none", "direct sums have no box");
  if (wanted.is_open) options.prefer("periodic", "none", wanted.source);
  options.prefer("periodic", has_box ? "xyz" : "none", has_box ? "there is a box" : "there is no box");

  for (int axis = 0; axis < 3; ++axis) {
    physics.boundaries.periodic[axis] = options.text("periodic").find("xyz"[axis]) != std::string::npos;
  }
  constexpr std::string_view no_box = "needs a box, and the input has none; give one with --box";
  if (!has_box && electrostatics == Electrostatics::ewald)
    options.fail("electrostatics", fmt::format("ewald {}", no_box));
  if (!has_box && physics.boundaries.any_periodic())
    options.fail("periodic", fmt::format("a periodic axis {}", no_box));
  if (electrostatics == Electrostatics::ewald && !physics.boundaries.all_periodic()) {
    options.fail("electrostatics", "ewald needs periodic = xyz");
  }
  if (electrostatics == Electrostatics::direct && physics.boundaries.any_periodic()) {
    options.fail("electrostatics", "direct needs periodic = none");
  }
  physics.interactions.electrostatics = electrostatics;
}

void choose_coulomb(Options& options, const System::Preferences& wanted, Interactions& interactions) {
  if (wanted.relative_permittivity)
    options.prefer("epsilon-r", value::spelling(*wanted.relative_permittivity), wanted.source);
  interactions.relative_permittivity = options.optional_number("epsilon-r").value_or(1);
  const std::string otherwise = fmt::format("electrostatics is {}", options.text("electrostatics"));
  if (interactions.electrostatics == Electrostatics::ewald) {
    interactions.ewald_tolerance = options.number("ewald-tolerance");
  } else {
    options.ignore("ewald-tolerance", otherwise);
  }
  if (interactions.electrostatics == Electrostatics::reaction_field) {
    if (wanted.rf_dielectric) options.prefer("rf-dielectric", value::spelling(*wanted.rf_dielectric), wanted.source);
    interactions.rf_dielectric = options.number("rf-dielectric");
    if (wanted.rf_excluded_pairs)
      options.prefer("rf-excluded-pairs", value::spelling(*wanted.rf_excluded_pairs), wanted.source);
    interactions.rf_excluded_pairs = options.boolean("rf-excluded-pairs");
  } else {
    options.ignore("rf-dielectric", otherwise);
    options.ignore("rf-excluded-pairs", otherwise);
  }
}

void choose_switch_distance(Options& options, const System::Preferences& wanted, Interactions& interactions) {
  if (interactions.lj_modifier == LjModifier::none || interactions.lj_modifier == LjModifier::shift) {
    options.ignore("switch-distance", fmt::format("lj-modifier is {}", options.text("lj-modifier")));
    return;
  }
  const double end = interactions.lj_range();
  if (wanted.switch_distance && *wanted.switch_distance < end) {
    options.prefer("switch-distance", value::spelling(*wanted.switch_distance), wanted.source);
  }
  options.prefer("switch-distance", value::spelling(end - 0.2), "0.2 nm inside the cutoff");
  interactions.switch_distance = options.number("switch-distance");
  if (interactions.switch_distance >= end) {
    options.fail("switch-distance", fmt::format("it must be less than the cutoff of {:g} nm", end));
  }
}

void choose_lj_cutoff(const Options& options, Interactions& interactions) {
  const double end = options.optional_number("lj-cutoff").value_or(interactions.cutoff);
  if (end > interactions.cutoff) {
    options.fail("lj-cutoff",
                 fmt::format("it must be at most the cutoff of {:g} nm; raise that too", interactions.cutoff));
  }
  if (end < interactions.cutoff) interactions.lj_cutoff = end;
}

/// Call it before the modifier and the dispersion correction are chosen.
void choose_lj_pme(Options& options, const System& system, Interactions& interactions) {
  if (system.preferences.lj_pme)
    options.prefer("lj-pme", value::spelling(*system.preferences.lj_pme), system.preferences.source);
  interactions.lj_pme = options.has("lj-pme") && options.boolean("lj-pme");
  if (!interactions.lj_pme) return;
  if (interactions.electrostatics != Electrostatics::ewald) options.fail("lj-pme", "it needs electrostatics = ewald");
  if (interactions.lj_cutoff) options.fail("lj-cutoff", "with lj-pme it must equal the cutoff");
  const auto repels = [&](const auto& atom) {
    return system.lj[atom.lj_type * (system.lj_types + std::size_t{1})].c6 < 0;
  };
  if (std::ranges::any_of(system.atoms, repels) || std::ranges::any_of(system.perturbed_atoms, repels)) {
    options.fail("lj-pme", "an atom's C6 with itself is negative, and so has no geometric mean with the others'");
  }
  options.prefer("lj-modifier", name_of(LjModifier::shift), "lj-pme is on");
  options.prefer("dispersion-correction", value::spelling(false), "lj-pme is on");
  const auto modifier = options.choice<LjModifier>("lj-modifier");
  if (modifier != LjModifier::none && modifier != LjModifier::shift) {
    options.fail("lj-modifier", "lj-pme has no switch; choose shift or none");
  }
  if (options.boolean("dispersion-correction")) {
    options.fail("dispersion-correction", "lj-pme already sums the dispersion beyond the cutoff");
  }
}

/// Only GROMACS's forms of the dispersion correction go with every modifier.
bool asks_for_gromacs_form(const Options& options) {
  return options.has("dispersion-form") && options.text("dispersion-form").starts_with("gromacs");
}

void choose_dispersion_form(Options& options, Interactions& interactions) {
  if (!interactions.dispersion_correction) {
    for (const auto* name : {"dispersion-form", "dispersion-pressure"})
      options.ignore(name, "there is no dispersion correction");
  }
  if (options.has("dispersion-form")) interactions.dispersion_form = options.choice<DispersionForm>("dispersion-form");
  if (options.has("dispersion-pressure")) interactions.dispersion_pressure = options.boolean("dispersion-pressure");
}

void choose_field(Options& options, const System& system, ElectricField& field) {
  if (options.command() == Command::minimize) options.ignore("electric-field", "a field has no energy to minimise");
  const auto vector = [&](std::string_view name) {
    if (!options.has("electric-field")) options.ignore(name, "there is no electric-field");
    if (!options.has(name)) return Double3{};
    const auto [x, y, z] = value::parse_three(options.text(name));
    return Double3{x, y, z};
  };
  field = {vector("electric-field"), vector("electric-field-omega"), vector("electric-field-t0"),
           vector("electric-field-sigma")};
  if (field.is_on() && system.nonbonded)
    options.fail("electric-field", "it acts on point charges, and so not on HIPPO's multipoles");
}

void choose_cutoff(Options& options, const System& system, Physics& physics) {
  Interactions& interactions = physics.interactions;
  if (interactions.electrostatics == Electrostatics::direct) {
    for (const auto* name : {"cutoff", "lj-cutoff", "lj-pme", "lj-modifier", "switch-distance", "dispersion-correction",
                             "dispersion-form", "dispersion-pressure"}) {
      const bool off = options.has(name) && (options.text(name) == "none" || options.text(name) == "false");
      options.ignore(name, off ? "" : "direct sums have no cutoff");
    }
    return;
  }
  const System::Preferences& wanted = system.preferences;
  const Convention convention = convention_of(system.family);
  const std::string usual = fmt::format("usual with {} input", convention.family);

  if (wanted.cutoff) options.prefer("cutoff", value::spelling(*wanted.cutoff), wanted.source);
  options.prefer("cutoff", value::spelling(convention.cutoff), usual);
  interactions.cutoff = options.number("cutoff");
  choose_lj_cutoff(options, interactions);
  choose_lj_pme(options, system, interactions);

  const LjModifier modifier = wanted.lj_modifier.value_or(convention.modifier);
  if (options.given("switch-distance") && (modifier == LjModifier::none || modifier == LjModifier::shift)) {
    options.prefer("lj-modifier", name_of(LjModifier::potential_switch), "a switch-distance is given");
  }
  if (options.has("dispersion-form"))
    options.prefer("dispersion-correction", value::spelling(true), "its form is given");
  if (options.chosen("dispersion-correction") && options.boolean("dispersion-correction") &&
      modifier == LjModifier::shift && !asks_for_gromacs_form(options)) {
    options.prefer("lj-modifier", name_of(LjModifier::none), "the dispersion correction is on; the forces are shift's");
  }
  options.prefer("lj-modifier", name_of(modifier), wanted.lj_modifier ? wanted.source : usual);
  interactions.lj_modifier = options.choice<LjModifier>("lj-modifier");
  choose_switch_distance(options, wanted, interactions);

  if (interactions.lj_modifier == LjModifier::gromacs_switch) {
    options.prefer("dispersion-correction", value::spelling(false), "lj-modifier is gromacs-switch");
    options.prefer("dispersion-form", "gromacs", "lj-modifier is gromacs-switch");
  }
  std::string obstacle;
  if (interactions.lj_modifier != LjModifier::none && interactions.lj_modifier != LjModifier::potential_switch &&
      !asks_for_gromacs_form(options)) {
    obstacle = "it needs lj-modifier none or switch, or dispersion-form gromacs";
  }
  if (!physics.boundaries.all_periodic()) obstacle = "it needs three periodic axes";
  if (!obstacle.empty()) options.prefer("dispersion-correction", value::spelling(false), obstacle);
  options.prefer("dispersion-correction",
                 value::spelling(wanted.dispersion_correction.value_or(convention.dispersion_correction)),
                 wanted.dispersion_correction ? wanted.source : usual);
  interactions.dispersion_correction = options.boolean("dispersion-correction");
  if (interactions.dispersion_correction && !obstacle.empty()) options.fail("dispersion-correction", obstacle);
  choose_dispersion_form(options, interactions);
}

/// Call it once the cutoff is chosen.
void choose_halving(Options& options, const Input& input, Interactions& interactions) {
  if (interactions.electrostatics != Electrostatics::ewald || interactions.model) {
    return options.ignore("halve-mesh", "there are no Ewald sums of point charges");
  }
  const Start& start = *input.start;
  const bool possible = can_halve_mesh(interactions);
  const bool pays =
      pays_to_halve_mesh(interactions, start.whole_cell(), std::ssize(input.system.atoms) * start.copies());
  if (!possible) options.prefer("halve-mesh", value::spelling(false), "the tolerance is too tight for it");
  options.prefer("halve-mesh", value::spelling(pays), "the faster choice for this size and cell");
  interactions.halved_mesh = options.boolean("halve-mesh");
  if (interactions.halved_mesh && !possible) options.fail("halve-mesh", "it cannot meet this ewald-tolerance");
}

/// Whether grompp would leave some water flexible. Without settles, a water is rigid only if constraints hold its three
/// sides: those of the file, or those that replace bonds to hydrogen.
bool has_flexible_water(const System& system, bool hydrogen_bonds) {
  std::vector<bool> held_to_hydrogen(system.atoms.size());
  for (const ChemicalBond& bond : system.terms.bonds()) {
    const auto [a, b] = bond.atoms;
    if (hydrogen_bonds && system.atoms[a].hydrogen && system.atoms[b].hydrogen) {
      held_to_hydrogen[a] = held_to_hydrogen[b] = true;
    }
  }
  return std::ranges::any_of(system.waters, [&](const System::Water& water) {
    return !water.always_rigid && !held_to_hydrogen[water.atoms[1]];
  });
}

void choose_constraints(Options& options, const System& system, ConstraintSettings& constraints) {
  const System::Preferences& wanted = system.preferences;
  if (wanted.constrain_hydrogen_bonds) {
    options.prefer("constraints", *wanted.constrain_hydrogen_bonds ? "h-bonds" : "none", wanted.source);
  }
  if (wanted.rigid_water) options.prefer("rigid-water", value::spelling(*wanted.rigid_water), wanted.source);
  constraints.hydrogen_bonds = options.text("constraints") != "none";
  constraints.heavy_bonds = options.text("constraints") == "all-bonds";
  if (system.family == Family::gromacs && has_flexible_water(system, constraints.hydrogen_bonds)) {
    options.prefer("rigid-water", value::spelling(false), "the topology's water has no settles");
  }
  constraints.rigid_water = options.boolean("rigid-water");
  constraints.hydrogen_mass = options.optional_number("hydrogen-mass");
}

}  // namespace

OptionGroup force_options() {
  using enum OnResume;
  return {
      "Forces (where no default is shown, the force field's convention applies)",
      {
          {"electrostatics", value::one_of(electrostatics_names), "", must_match,
           "mesh Ewald if there is a box, and otherwise all pairs with no cutoff"},
          {"periodic", value::one_of(periodic_names), "", must_match, "the periodic axes; the others are open"},
          {"ewald-tolerance", value::number(least_ewald_tolerance, greatest_ewald_tolerance), "7e-4", must_match,
           "the relative RMS force error of Ewald sums"},
          {"halve-mesh", value::boolean(), "", must_match,
           "filter the charges onto an Ewald mesh of a quarter of the points; by default in large systems"},
          {"epsilon-r", value::number(0.01, std::numeric_limits<double>::infinity()), "", must_match,
           "the relative permittivity, which divides all Coulomb terms; 1, or 15 for Martini. May be inf"},
          {"rf-dielectric", value::number(1, std::numeric_limits<double>::infinity()), "78.3", must_match,
           "the dielectric constant beyond the cutoff of a reaction field; may be inf"},
          {"rf-excluded-pairs", value::boolean(), "false", must_match,
           "whether excluded pairs feel the reaction field too, as in GROMACS"},
          {"cutoff", value::number(least_cutoff, greatest_cutoff, value::length), "", must_match,
           "where pair forces end"},
          {"lj-cutoff", value::number(least_cutoff, greatest_cutoff, value::length), "", must_match,
           "where Lennard-Jones forces end, if that is before the cutoff"},
          {"lj-pme", value::boolean(), "", must_match, "sum the dispersion beyond the cutoff on a mesh"},
          {"lj-modifier", value::one_of(modifier_names), "", must_match, "how Lennard-Jones terms reach the cutoff"},
          {"switch-distance", value::number(0.1, greatest_cutoff, value::length), "", must_match,
           "where a switch starts"},
          {"dispersion-correction", value::boolean(), "", must_match,
           "add the mean Lennard-Jones energy and pressure from beyond the cutoff"},
          {"dispersion-form", value::one_of(dispersion_names), "", must_match,
           "whose definition that correction has; by default OpenMM's, where the lj-modifier allows it"},
          {"dispersion-pressure", value::boolean(), "", must_match, "false corrects only the energy"},
          {"electric-field", value::three_numbers(-1e3, 1e3, field_strength), "", must_match,
           "a uniform field, or its amplitude: E cos(omega (t - t0)) exp(-(t - t0)^2 / 2 sigma^2)"},
          {"electric-field-omega", value::three_numbers(-1e5, 1e5, value::rate, true), "", must_match,
           "its angular frequency, for all axes or for each"},
          {"electric-field-t0", value::three_numbers(-1e12, 1e12, value::time, true), "", must_match,
           "the time of its peak"},
          {"electric-field-sigma", value::three_numbers(0, 1e12, value::time, true), "", must_match,
           "the width of a pulse; 0 for a field that lasts"},
          {"constraints", value::one_of(constraint_names), "h-bonds", must_match, "the bonds of fixed length"},
          {"rigid-water", value::boolean(), "true", must_match,
           "hold water's bonds and angle fixed; by default as a GROMACS topology or an OpenMM System has it"},
          {"hydrogen-mass", value::number(0.5, 6, value::mass), "", must_match,
           "give hydrogens this mass, taken from the atoms that they are bonded to"},
      }};
}

void choose_forces(Options& options, const Input& input, Physics& physics) {
  choose_boundaries(options, input, physics);
  choose_constraints(options, input.system, physics.constraints);
  if (input.system.nonbonded) {
    choose_hippo_forces(options, input, physics.interactions);
  } else {
    choose_coulomb(options, input.system.preferences, physics.interactions);
    choose_cutoff(options, input.system, physics);
  }
  const LjModifier modifier = physics.interactions.lj_modifier;
  if (!input.system.c4.empty() && modifier != LjModifier::none && modifier != LjModifier::shift) {
    options.fail("lj-modifier", "12-6-4 terms have no switch; choose none or shift");
  }
  if (!input.system.c4.empty() && physics.interactions.electrostatics == Electrostatics::direct) {
    options.fail("electrostatics", "12-6-4 terms need a cutoff; give a box, or choose reaction-field");
  }
  choose_halving(options, input, physics.interactions);
  choose_field(options, input.system, physics.interactions.field);
}

}  // namespace tessera
