#include "domain/forces/far_terms.hpp"

#include <algorithm>
#include <unordered_map>

namespace tessera {

bool has_far_terms(const Model& model) {
  return !model.restraints.empty() ||
         std::ranges::any_of(model.tuples, [](const TupleSet& set) { return !set.far_words.empty(); });
}

FarPlan plan_far_terms(const Model& model, int copies) {
  FarPlan plan{.wells = restraint_values(model).wells};
  std::unordered_map<std::int32_t, std::int32_t> entry_of_atom;
  for (int copy = 0; copy < copies; ++copy) {
    entry_of_atom.clear();
    const auto add = [&](int kind, int arity, int parameters, const std::int32_t* atoms) {
      plan.terms.push_back({kind, arity, parameters, static_cast<std::int32_t>(plan.members.size())});
      for (const std::int32_t atom : std::span(atoms, arity)) {
        const auto [found, is_new] = entry_of_atom.emplace(atom, plan.listed.size());
        if (is_new) plan.listed.push_back({copy * model.atoms() + atom, model.species_of_atom[atom]});
        plan.members.push_back(found->second);
      }
    };
    for (int kind = 0; const TupleSet& set : model.tuples) {
      ++kind;
      const int arity = set.kind.arity;
      const std::vector<std::int32_t>& words = set.far_words;
      for (std::size_t at = 0; at < words.size(); at += arity + 1) add(kind, arity, words[at + arity], &words[at]);
    }
    for (int index = 0; const System::Restraint& restraint : model.restraints) {
      add(FarTerm::restraint, restraint.arity, index++, restraint.atoms.data());
    }
  }
  return plan;
}

}  // namespace tessera
