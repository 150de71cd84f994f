#include <fmt/format.h>

#include "core/error.hpp"
#include "core/model/stages.hpp"

namespace tessera {

std::string compile::describe_atoms(const System& system, std::span<const int> atoms) {
  const std::size_t shown = std::min<std::size_t>(atoms.size(), max_group_atoms + 1);
  std::string text;
  for (std::size_t k = 0; k < shown; ++k) {
    if (k > 0) text += k + 1 == atoms.size() ? " and " : ", ";
    text += describe_atom(system, atoms[k]);
  }
  return shown < atoms.size() ? fmt::format("{} and {} more", text, atoms.size() - shown) : text;
}

Model compile_model(const System& system, const ConstraintSettings& settings) {
  if (system.atoms.empty()) throw InputError("the system has no atoms");
  Model model;
  const compile::Rigidity rigidity = compile::apply_constraint_settings(system, settings);
  const std::vector<compile::Membership> members = compile::add_groups(system, rigidity, model);
  compile::add_species(system, rigidity, members, model);
  compile::add_tuples(system, rigidity, members, model);
  if (system.hippo) compile::add_hippo(system, model);
  compile::add_restraints(system, model);
  compile::add_molecules(system, model);
  return model;
}

}  // namespace tessera
