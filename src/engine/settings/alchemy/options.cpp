#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "core/numeric/units.hpp"
#include "src/engine/settings/alchemy/lambdas.hpp"
#include "src/engine/settings/groups.hpp"
#include "src/engine/setup/alchemy/boresch.hpp"
#include "src/engine/setup/alchemy/decoupling.hpp"
#include "src/formats/read_once.hpp"
#include "src/formats/selection/selection.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {

// In the order of their enumerations.
constexpr std::array<std::string_view, 2> function_names = {"beutler", "gapsys"};
constexpr std::array<std::string_view, 4> coupled_names = {"vdw-q", "vdw", "q", "none"};
constexpr std::array<std::string_view, 3> energy_names = {"none", "potential", "total"};

constexpr std::array beutler_options = {"sc-alpha", "sc-power", "sc-coul"};
constexpr std::array gapsys_options = {"sc-gapsys-scale-linpoint-q", "sc-gapsys-scale-linpoint-lj"};
constexpr std::array coupling_options = {"couple-lambda0", "couple-lambda1", "couple-intramol", "boresch",
                                         "boresch-receptor"};

std::string canonical_state(std::string_view text, const std::filesystem::path& folder) {
  return folded(text) == "all" ? "all" : value::integer(0, 999).canonical(text, folder);
}

template <class Work>
auto for_option(const Options& options, std::string_view name, Work work) {
  try {
    return work();
  } catch (const InputError& error) {
    options.fail(name, error.what());
  }
}

/// A GROMACS topology's molecule types are the segments of its residues.
std::vector<int> atoms_of_molecule_type(const System& system, const std::string& name) {
  if (system.family != Family::gromacs) throw InputError("only a GROMACS topology has molecule types; use couple");
  std::vector<int> atoms;
  for (int atom = 0; atom < std::ssize(system.atoms); ++atom) {
    if (name == "system" || system.residues[system.atoms[atom].residue].segment == name) atoms.push_back(atom);
  }
  if (atoms.empty()) throw InputError("[ molecules ] has no " + in_quotes(name));
  return atoms;
}

void choose_boresch(const Options& options, System& system, std::span<const int> ligand, InputCache* cache) {
  const std::string& path = options.text("boresch");
  if (std::ranges::any_of(system.perturbed_terms,
                          [](const auto& one) { return one.law.reported == term::restraint; })) {
    options.fail("boresch", "the topology has restraints with a state B already");
  }
  std::vector<int> receptor;
  if (const char* name = "boresch-receptor"; options.has(name)) {
    receptor = for_option(options, name, [&] { return make_selector(options, system).select(options.text(name)); });
  }
  const auto choose = [&] {
    const BoreschRestraints found =
        choose_boresch_restraints(system, ligand, receptor, *open_frames(path, std::ssize(system.atoms)));
    return std::string(reinterpret_cast<const char*>(&found), sizeof found);
  };
  const auto once = [&] { return read_once("Boresch restraints", path, choose); };
  const std::string key = fmt::format("{} {} / {}", path, fmt::join(ligand, " "), fmt::join(receptor, " "));
  const std::string bytes =
      for_option(options, "boresch", [&] { return cache != nullptr ? cache->answer(key, once) : once(); });
  BoreschRestraints chosen{};
  std::memcpy(&chosen, bytes.data(), sizeof chosen);
  add_boresch_restraints(chosen, system);
  std::array<double, 5> degrees{};
  for (std::size_t k = 0; k < degrees.size(); ++k) degrees.at(k) = chosen.targets.at(k + 1) / units::degree;
  system.notes.push_back(fmt::format("Boresch restraints hold {} at {:.3f} nm and {:.1f} degrees",
                                     describe_atoms(system, chosen.atoms), chosen.targets[0],
                                     fmt::join(degrees, ", ")));
}

void choose_coupling(Options& options, System& system, InputCache* cache) {
  if (!asks_for_decoupling(options)) {
    if (options.has("boresch")) options.fail("boresch", "select the ligand with couple");
    for (const char* name : coupling_options) options.ignore(name, "there is no couple");
    return;
  }
  if (options.has("couple") && options.has("couple-moltype")) options.fail("couple", "couple-moltype is given too");
  options.prefer("couple-lambda0", "vdw-q", "default");
  options.prefer("couple-lambda1", has_lennard_jones(options.choice<Coupled>("couple-lambda0")) ? "none" : "vdw-q",
                 "default");
  options.prefer("couple-intramol", value::spelling(false), "default");
  const std::array ends{options.choice<Coupled>("couple-lambda0"), options.choice<Coupled>("couple-lambda1")};
  const char* const name = options.has("couple") ? "couple" : "couple-moltype";
  const std::vector<int> atoms = for_option(options, name, [&] {
    std::vector<int> found = options.has("couple") ? make_selector(options, system).select(options.text(name))
                                                   : atoms_of_molecule_type(system, options.text(name));
    decouple(system, found, ends, options.boolean("couple-intramol"));
    return found;
  });
  system.notes.push_back(fmt::format("{} selects {} atoms", name, atoms.size()));
  if (!options.has("boresch")) return options.ignore("boresch-receptor", "there is no boresch");
  if (ends[1] != Coupled::none)
    options.fail("boresch", "the restraints hold a ligand that vanishes, so couple-lambda1 must be none");
  choose_boresch(options, system, atoms, cache);
}

/// Whether some state has a charge on an atom whose repulsion is softened or gone.
bool bares_a_charge(const Options& options, const LambdaSchedule& schedule) {
  if (!asks_for_decoupling(options)) return true;
  const std::array ends{options.choice<Coupled>("couple-lambda0"), options.choice<Coupled>("couple-lambda1")};
  const auto share = [&](bool (*has)(Coupled), double lambda) {
    return mix({has(ends[0]) ? 1.0 : 0.0, has(ends[1]) ? 1.0 : 0.0}, lambda);
  };
  const auto is_bare = [&](const Lambdas& state) {
    return share(has_charges, state[lambda::coul]) > 0 && share(has_lennard_jones, state[lambda::vdw]) < 1;
  };
  return is_bare(schedule.start) || std::ranges::any_of(schedule.states, is_bare) || is_bare(schedule.along(0.5));
}

bool perturbs_charged_atoms(const System& system) {
  return std::ranges::any_of(system.perturbed_atoms, [&](const System::PerturbedAtom& b) {
    return b.charge != 0 || system.atoms[b.atom].charge != 0;
  });
}

SoftCore choose_soft_core(Options& options, const LambdaSchedule& schedule, const System& system) {
  options.prefer("sc-function", "beutler", "default");
  SoftCore core{.function = options.choice<SoftCore::Function>("sc-function")};
  const bool is_gapsys = core.function == SoftCore::Function::gapsys, is_bare = bares_a_charge(options, schedule);
  const char* const why =
      is_bare ? "charges and repulsion change together" : "charges vanish before the repulsion does";
  options.prefer("sc-sigma", is_bare && !is_gapsys ? "0.25" : "0.3", is_gapsys ? "default" : why);
  core.sigma = options.number("sc-sigma");
  if (is_gapsys) {
    for (const char* name : beutler_options) options.ignore(name, "sc-function is gapsys");
    options.prefer(gapsys_options[0], value::spelling(core.coulomb_reach), "default");
    options.prefer(gapsys_options[1], value::spelling(core.lj_reach), "default");
    core.coulomb_reach = options.number(gapsys_options[0]);
    core.lj_reach = options.number(gapsys_options[1]);
    return core;
  }
  for (const char* name : gapsys_options) options.ignore(name, "sc-function is beutler");
  options.prefer("sc-alpha", is_bare ? "0.3" : "0.5", why);
  options.prefer("sc-power", "1", "default");
  options.prefer("sc-coul", value::spelling(is_bare), why);
  core.alpha = options.number("sc-alpha");
  core.power = static_cast<int>(options.integer("sc-power"));
  core.softens_coulomb = options.boolean("sc-coul") && core.alpha > 0;
  if (core.alpha == 0 || core.softens_coulomb || !perturbs_charged_atoms(system)) return core;
  const auto is_between = [](double lambda) { return lambda > 0 && lambda < 1; };
  for (std::size_t k = 0; k < schedule.states.size(); ++k) {
    if (!is_between(schedule.states[k][lambda::coul]) || !is_between(schedule.states[k][lambda::vdw])) continue;
    options.fail(
        "sc-coul",
        fmt::format("state {} has charges without their full repulsion, which needs a soft core for Coulomb too", k));
  }
  return core;
}

void require_a_change(const Options& options, const System& system) {
  if (system.has_state_b()) return;
  options.fail(options.has("lambda") ? "lambda" : "lambda-state",
               "nothing depends on lambda; select a molecule with couple, or give a GROMACS topology with a state B");
}

}  // namespace

OptionGroup alchemy_options() {
  using enum OnResume;
  const ValueType list = lambda_list(), coupled = value::one_of(coupled_names);
  return {
      "Alchemy",
      {
          {"lambda-state",
           {"N|all", canonical_state},
           "",
           must_match,
           "the state to simulate, from 0; with all, each is a replica"},
          {"lambda", value::number(0, 1), "", must_match, "one value for all parts, in place of a state"},
          {"fep-lambdas", list, "", must_match, "each state's lambda, for the parts that have no list of their own"},
          {"coul-lambdas", list, "", must_match, "for charges"},
          {"vdw-lambdas", list, "", must_match, "for Lennard-Jones terms"},
          {"bonded-lambdas", list, "", must_match, "for bonded terms and constraints"},
          {"restraint-lambdas", list, "", must_match, "for restraints"},
          {"mass-lambdas", list, "", must_match, "for masses"},
          {"couple", value::text("ATOMS"), "", must_match, "whole molecules that vanish on the way to state B"},
          {"couple-moltype", value::text("NAME"), "", must_match, "the same for a molecule type of a GROMACS topology"},
          {"couple-lambda0", coupled, "", must_match, "what they have in state A; by default vdw-q"},
          {"couple-lambda1", coupled, "", must_match, "and in state B; by default none"},
          {"couple-intramol", value::boolean(), "", must_match,
           "whether pairs within such a molecule vanish too; by default not"},
          {"boresch", value::path(), "", may_change,
           "a trajectory of the bound ligand, from which six restraints are chosen that hold it as it vanishes"},
          {"boresch-receptor", value::text("ATOMS"), "", may_change,
           "what they hold it to; by default the largest other molecule"},
          {"sc-function", value::one_of(function_names), "", must_match, "the soft core; by default beutler"},
          {"sc-alpha", value::number(0, 10), "", must_match, "its strength; 0 for none"},
          {"sc-power", value::integer(1, 2), "", must_match, "the power of lambda in it"},
          {"sc-sigma", value::number(0.01, 1, value::length), "", must_match,
           "its size for pairs without Lennard-Jones terms"},
          {"sc-coul", value::boolean(), "", must_match,
           "whether it softens charges too; by default where that is needed"},
          {"sc-gapsys-scale-linpoint-q", value::number(0, 2), "", must_match,
           "the reach of Gapsys's soft core for charges"},
          {"sc-gapsys-scale-linpoint-lj", value::number(0, 1), "", must_match, "and for Lennard-Jones terms"},
          {"lambda-rate", value::number(-1e3, 1e3, value::rate), "", must_match,
           "switch to the last state, or back if it is negative, in 1 / rate, and write the work"},
          {"dhdl-every", value::steps(0, most_steps), "500", may_change, "steps between rows of PREFIX.dhdl.xvg"},
          {"dhdl-energy", value::one_of(energy_names), "", must_match, "a column with this energy in that file"},
      }};
}

void choose_alchemy(Options& options, Input& input, Physics& physics, InputCache* cache) {
  if (!asks_for_alchemy(options)) {
    if (options.has("boresch")) options.fail("boresch", "select the ligand with couple");
    for (const Option& option : alchemy_options().options) {
      if (option.name != "dhdl-every") options.ignore(option.name, "there is no lambda-state");
    }
    return;
  }
  System& system = input.system;
  choose_coupling(options, system, cache);
  require_a_change(options, system);
  for (const System::PerturbedTerm& one : system.perturbed_terms) {
    if (one.law.reported == term::restraint)
      prefer_restraint_lambdas(options, static_cast<lambda::Component>(one.law.component));
  }
  const LambdaSchedule& schedule = physics.alchemy.emplace(read_lambda_schedule(options));
  if (options.has("boresch") && schedule.states.back()[lambda::restraint] == 0) {
    options.fail("boresch", "no list turns the restraints on; give restraint-lambdas");
  }
  physics.interactions.soft_core = choose_soft_core(options, schedule, system);
}

}  // namespace tessera
