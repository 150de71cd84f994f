#include "domain/alchemy/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "domain/atoms/tables.hpp"

namespace tessera::alchemy {
namespace {

constexpr int max_members = 5 * max_perturbed_atoms;

std::vector<PairAtom> describe_species(const Model& model, float charge_scale) {
  std::vector<PairAtom> all;
  for (const Species& species : model.species) {
    const float charge = charge_scale * species.charge;
    const auto type = static_cast<std::int16_t>(species.lj_type);
    all.push_back({{charge, charge}, {type, type}, false, false});
  }
  for (const Tempering::Number& number : model.tempering.numbers) {
    if (number.table == Tempering::species) all[number.index * sizeof(float) / sizeof(Species)].is_tempered = true;
  }
  for (const auto& [atom, lj_type, charge] : model.perturbation.atoms) {
    PairAtom& own = all[model.species_of_atom[atom]];
    own.charge[1] = charge_scale * static_cast<float>(charge);
    own.lj_type[1] = static_cast<std::int16_t>(lj_type);
    own.is_member = true;
  }
  for (const int atom : model.perturbation.neighbours) all[model.species_of_atom[atom]].is_member = true;
  return all;
}

void add_tables(const Model& model, const PairParameters& p, Plan& plan) {
  plan.lj = make_lj_table(model, p.cutoff);
  for (const double c4 : model.c4) plan.c4.push_back(make_c4(c4, p.cutoff));
  for (int type = 0; type < model.lj_types && p.lj_form == LjForm::beside_mesh; ++type) {
    plan.roots.push_back(dispersion_root(plan.lj.data(), model.lj_types, type));
  }
}

void list_members(const Model& model, int copies, Plan& plan) {
  const auto add = [&](const auto& is_wanted) {
    for (int copy = 0; copy < copies; ++copy) {
      for (const Perturbation::Atom& b : model.perturbation.atoms) {
        if (is_wanted(plan.by_species[model.species_of_atom[b.atom]]))
          plan.ids.push_back(copy * model.atoms() + b.atom);
      }
    }
    return static_cast<int>(plan.ids.size());
  };
  plan.charged = add([](const PairAtom& atom) { return atom.charge[0] != atom.charge[1]; });
  plan.perturbed = add([](const PairAtom& atom) { return atom.charge[0] == atom.charge[1]; });
  for (int copy = 0; copy < copies; ++copy) {
    for (const int atom : model.perturbation.neighbours) plan.ids.push_back(copy * model.atoms() + atom);
  }
  for (const std::int32_t id : plan.ids)
    plan.members.push_back(plan.by_species[model.species_of_atom[id % model.atoms()]]);
}

void add_terms(const Model& model, int first_id, const std::map<int, int>& member_of, const PairParameters& p,
               Plan& plan) {
  for (const auto& [arity, atoms, law] : model.perturbation.terms) {
    Term& term = plan.terms.emplace_back(Term{.arity = arity, .law = law});
    for (int k = 0; k < arity; ++k) term.atoms[k] = member_of.at(first_id + atoms.at(k));
    if (law.shape != PerturbedLaw::periodic && law.shape != PerturbedLaw::polynomial) continue;
    for (const int end : {0, 3}) term.tempering += plan.members[term.atoms[end]].is_tempered ? 1 : 0;
  }
  for (const System::PerturbedPair& pair : model.perturbation.pairs) {
    const auto end = [&](int state) {
      return PairEnd{static_cast<float>(pair.charge_product.at(state) * p.charge_scale * p.charge_scale),
                     make_c4(pair.c4, p.cutoff), make_lj_pair(pair.lj.at(state).c6, pair.lj.at(state).c12, p.cutoff)};
    };
    plan.pairs.push_back({{member_of.at(first_id + pair.atoms[0]), member_of.at(first_id + pair.atoms[1])},
                          {end(0), end(1)},
                          pair.has_soft_core});
  }
}

}  // namespace

Plan make_plan(const Model& model, int copies, const PairParameters& parameters) {
  const std::int64_t perturbed = copies * std::ssize(model.perturbation.atoms);
  const std::int64_t members = perturbed + copies * std::ssize(model.perturbation.neighbours);
  if (perturbed > max_perturbed_atoms || members > max_members) {
    throw InputError(
        fmt::format("{} atoms are perturbed, and {} take part in perturbed terms; the limits are {} and {}", perturbed,
                    members, max_perturbed_atoms, max_members));
  }
  Plan plan{.by_species = describe_species(model, parameters.charge_scale)};
  add_tables(model, parameters, plan);
  list_members(model, copies, plan);
  std::map<int, int> member_of;
  for (const std::int32_t id : plan.ids) member_of.emplace(id, member_of.size());

  plan.exclusions.resize(divide_up<std::int64_t>(perturbed * members, 32));
  for (int i = 0; i < plan.perturbed; ++i) {
    const Species& species = model.species[model.species_of_atom[plan.ids[i] % model.atoms()]];
    for (const int offset : std::span(model.exclusion_offsets).subspan(species.first_exclusion, species.exclusions)) {
      const std::int64_t bit = i * members + member_of.at(plan.ids[i] + offset);
      plan.exclusions[bit / 32] |= 1U << bit % 32;
    }
  }
  for (int copy = 0; copy < copies; ++copy) add_terms(model, copy * model.atoms(), member_of, parameters, plan);
  return plan;
}

Point make_point(const SoftCore& core, const Lambdas& lambdas, double root) {
  Point point{make_mixing(core, lambda::coul, lambdas[lambda::coul]),
              make_mixing(core, lambda::vdw, lambdas[lambda::vdw]),
              {},
              static_cast<float>(root)};
  std::ranges::copy(lambdas, point.lambdas);
  return point;
}

}  // namespace tessera::alchemy
