// Checks the system's restraints and keeps those that act.
#include <fmt/format.h>

#include <cmath>

#include "core/error.hpp"
#include "core/model/compile/stages.hpp"

namespace tessera::compile {
namespace {

bool is_force_constant(double k) { return k >= 0 && std::isfinite(k); }

void check(const System& system, const System::Restraint& restraint) {
  const auto atoms = std::span(restraint.atoms).first(restraint.arity);
  const char* fault = nullptr;
  if (!is_force_constant(restraint.k)) fault = "needs a force constant of zero or more";
  if (!(restraint.lower <= restraint.upper)) fault = "has its lower bound above its upper one";
  if (std::ranges::any_of(atoms, [&](int atom) { return std::ranges::count(atoms, atom) > 1; })) {
    fault = "names an atom twice";
  }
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
    if (restraint.k != Double3{} || keeps_idle) model.position_restraints.push_back(restraint);
  }
  std::ranges::stable_sort(model.position_restraints, {}, &System::PositionRestraint::atom);
  model.has_term[term::restraint] = !model.restraints.empty() || !model.position_restraints.empty();
}

}  // namespace tessera::compile
