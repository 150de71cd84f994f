#include "domain/forces/far_terms.hpp"

#include <algorithm>
#include <utility>

namespace tessera {

bool has_far_terms(const Model& model) {
  return !model.restraints.empty() ||
         std::ranges::any_of(model.tuples, [](const TupleSet& set) { return !set.far_words.empty(); });
}

FarPlan plan_far_terms(const Model& model) {
  FarPlan plan;
  std::vector<std::pair<std::int32_t, std::int32_t>> uses;  // an atom, and a term
  const auto add = [&](int kind, int arity, int parameters, const std::int32_t* atoms) {
    const auto term = static_cast<std::int32_t>(plan.terms.size());
    plan.terms.push_back({kind, arity, parameters, static_cast<std::int32_t>(plan.members.size())});
    for (const std::int32_t atom : std::span(atoms, arity)) {
      plan.members.push_back({atom, model.species_of_atom[atom]});
      uses.emplace_back(atom, term);
    }
  };
  for (int kind = 0; const TupleSet& set : model.tuples) {
    ++kind;
    const int arity = set.kind.arity;
    const std::vector<std::int32_t>& words = set.far_words;
    for (std::size_t at = 0; at < words.size(); at += arity + 1) add(kind, arity, words[at + arity], &words[at]);
  }
  for (int index = 0; const System::Restraint& restraint : model.restraints) {
    const int kind = restraint.multiplicity != 0     ? FarTerm::vector_angle
                     : !restraint.more_atoms.empty() ? FarTerm::summed_distance
                                                     : FarTerm::restraint;
    const std::vector<int> atoms = restraint.all_atoms();
    add(kind, static_cast<int>(atoms.size()), index++, atoms.data());
    plan.multiplicities.push_back(restraint.multiplicity);
  }

  std::ranges::sort(uses);
  uses.erase(std::unique(uses.begin(), uses.end()), uses.end());  // a cross-term names some atoms twice
  for (const auto& [atom, term] : uses) {
    if (plan.listed.empty() || plan.listed.back() != atom) {
      plan.listed.push_back(atom);
      plan.first_use.push_back(static_cast<std::int32_t>(plan.uses.size()));
    }
    plan.uses.push_back(term);
  }
  plan.first_use.push_back(static_cast<std::int32_t>(plan.uses.size()));
  return plan;
}

}  // namespace tessera
