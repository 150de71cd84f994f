// Checks the system's restraints and keeps those that act.
#include <fmt/format.h>

#include <cmath>

#include "core/error.hpp"
#include "core/model/compile/stages.hpp"

namespace tessera::compile {
namespace {

bool is_force_constant(double k) { return k >= 0 && std::isfinite(k); }

bool names_an_atom_twice(const System::Restraint& restraint, std::span<const int> atoms) {
  if (!restraint.is_of_pairs()) {
    return std::ranges::any_of(atoms, [&](int atom) { return std::ranges::count(atoms, atom) > 1; });
  }
  for (std::size_t k = 1; k < atoms.size(); k += 2) {
    if (atoms[k - 1] == atoms[k]) return true;
  }
  return false;
}

void check(const System& system, const System::Restraint& restraint) {
  const std::vector<int> atoms = restraint.all_atoms();
  const RestraintTails& tails = restraint.tails;
  const char* fault = nullptr;
  if (!is_force_constant(restraint.k)) fault = "needs a force constant of zero or more";
  if (!(restraint.lower <= restraint.upper)) fault = "has its lower bound above its upper one";
  if (!is_force_constant(tails.share_below) || !is_force_constant(tails.share_above)) {
    fault = "needs force constants of zero or more";
  }
  if (!(tails.linear_below <= restraint.lower && restraint.upper <= tails.linear_above)) {
    fault = "turns linear between its bounds";
  }
  if (restraint.is_of_pairs() && atoms.size() % 2 != 0) fault = "needs its atoms in pairs";
  if (!restraint.more_atoms.empty() && (restraint.arity != 2 || restraint.multiplicity != 0)) {
    fault = "has further pairs, and is no distance restraint";
  }
  if (names_an_atom_twice(restraint, atoms)) fault = "names an atom twice";
  if (fault != nullptr) throw InputError(fmt::format("the restraint on {} {}", describe_atoms(system, atoms), fault));
}

}  // namespace

void add_restraints(const System& system, bool keeps_idle, Model& model) {
  for (const System::Restraint& restraint : system.restraints) {
    check(system, restraint);
    if (restraint.k > 0 || keeps_idle) model.restraints.push_back(restraint);
  }
  for (const System::PositionRestraint& restraint : system.position_restraints) {
    const auto [x, y, z] = restraint.k;
    if (!(is_force_constant(x) && is_force_constant(y) && is_force_constant(z))) {
      throw InputError(fmt::format("the position restraint on {} needs force constants of zero or more",
                                   describe_atom(system, restraint.atom)));
    }
    const auto is_odd = [stiffest = std::max({x, y, z})](double k) { return k != 0 && k != stiffest; };
    if (restraint.radius != 0 && (!std::isfinite(restraint.radius) || is_odd(x) || is_odd(y) || is_odd(z))) {
      throw InputError(fmt::format("the flat-bottomed restraint on {} needs a finite radius and one force constant",
                                   describe_atom(system, restraint.atom)));
    }
    if (restraint.k != Double3{} || keeps_idle) model.position_restraints.push_back(restraint);
  }
  std::ranges::stable_sort(model.position_restraints, {}, &System::PositionRestraint::atom);
  model.has_term[term::restraint] |= !model.restraints.empty() || !model.position_restraints.empty();
}

}  // namespace tessera::compile
