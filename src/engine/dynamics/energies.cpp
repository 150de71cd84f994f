#include "src/engine/dynamics/energies.hpp"

#include "core/nonbonded/nonbonded_model.hpp"

namespace tessera {

Energies name_energies(const Problem& problem, const Evaluation& evaluation) {
  Energies energies{.potential = evaluation.potential(), .virial = evaluation.virial};
  for (int index = 0; index < term::count; ++index) {
    if (!problem.has_term(index)) continue;
    energies.terms.push_back({std::string(problem.term_name(index)), evaluation.energy.at(index)});
  }
  if (const auto& model = problem.physics.interactions.model) {
    energies.model = model->name();
    for (std::size_t part = 0; const std::string_view name : model->part_names()) {
      energies.model_parts.push_back({std::string(name), evaluation.parts.at(part++)});
    }
  }
  return energies;
}

}  // namespace tessera
