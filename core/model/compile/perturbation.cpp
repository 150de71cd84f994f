// Compiles what differs between the states A and B.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "core/error.hpp"
#include "core/model/compile/interner.hpp"
#include "core/model/compile/stages.hpp"

namespace tessera::compile {
namespace {

/// Between the ends of a chemical bond, in one state.
ChemicalBond bond_of(const System::PerturbedTerm& term, int state) {
  const PerturbedLaw::Parameters& p = term.law.ends.at(state);
  const std::array atoms{term.atoms[0], term.atoms[1]};
  if (term.law.shape == PerturbedLaw::morse) return {atoms, p[0], 2 * p[1] * p[2] * p[2], p[1] * p[2] / 2};
  return {atoms, p[1], p[0]};
}

class PerturbationBuilder {
 public:
  PerturbationBuilder(const System& system, const Rigidity& rigidity, std::span<const Membership> members, Model& model)
      : system_(system), rigidity_(rigidity), members_(members), model_(model), made_(model.perturbation) {}

  void add_atoms(std::span<const int> lj_types) {
    for (const auto& [atom, lj_type, mass, charge] : system_.perturbed_atoms) {
      if (!std::isfinite(charge)) fail(atom, fmt::format("has a charge of {:g} in state B", charge));
      made_.atoms.push_back({atom, lj_types[lj_type], charge});
      const Species& species = own_species(atom);
      for (const int offset :
           std::span(model_.exclusion_offsets).subspan(species.first_exclusion, species.exclusions)) {
        neighbours_.insert(atom + offset);
      }
    }
  }

  /// Hydrogens get their masses in each state alike. Rigid waters and fixed atoms keep those of state A.
  void add_masses(const ConstraintSettings& settings) {
    const auto changes = [&](const System::PerturbedAtom& b) {
      const double mass = system_.atoms[b.atom].mass;
      return b.mass != mass && mass > 0 && rigidity_.rigid_water_of_atom[b.atom] < 0;
    };
    if (std::ranges::none_of(system_.perturbed_atoms, changes)) return;
    System in_b = system_;
    for (const System::PerturbedAtom& b : system_.perturbed_atoms) {
      if (!changes(b)) continue;
      if (!(b.mass > 0)) fail(b.atom, "has no mass in state B");
      in_b.atoms[b.atom].mass = b.mass;
    }
    const std::vector<double> masses = apply_constraint_settings(in_b, settings).masses;
    for (int atom = 0; atom < model_.atoms(); ++atom) {
      if (masses[atom] == rigidity_.masses[atom]) continue;
      if (is_in_network(atom)) fail(atom, "changes its mass in a network of constraints, which is not supported");
      made_.masses.push_back({atom, {rigidity_.masses[atom], masses[atom]}});
      own_group_type(atom);
    }
  }

  void add_terms() {
    for (const auto& [atoms, length] : system_.perturbed_constraints) set_length(atoms, length);
    for (const System::PerturbedTerm& term : system_.perturbed_terms) {
      const std::span atoms = std::span(term.atoms).first(term.arity);
      if (term.law.reported != term::restraint && rigidity_.within_rigid_water(atoms)) continue;
      if (term.law.reported == term::bond) {
        const ChemicalBond a = bond_of(term, 0), b = bond_of(term, 1);
        if (set_length(b.atoms, b.length)) continue;
        if (a.stiffness != 0 && b.stiffness != 0) {
          model_.flexible_bonds.push_back({a.atoms, std::max(a.length, b.length), std::min(a.stiffness, b.stiffness),
                                           std::min(a.breaking_force, b.breaking_force)});
        }
      }
      made_.terms.push_back(term);
      model_.has_term.at(term.law.reported) = true;
      neighbours_.insert(atoms.begin(), atoms.end());
    }
    made_.pairs = system_.perturbed_pairs;
    for (const System::PerturbedPair& pair : made_.pairs) neighbours_.insert(pair.atoms.begin(), pair.atoms.end());
    if (!made_.pairs.empty()) model_.has_term[term::lj14] = model_.has_term[term::coulomb14] = true;
  }

  void finish() {
    for (const Perturbation::Atom& atom : made_.atoms) neighbours_.erase(atom.atom);
    made_.neighbours.assign(neighbours_.begin(), neighbours_.end());
    for (const int atom : made_.neighbours) own_species(atom);
  }

 private:
  [[noreturn]] void fail(int atom, std::string_view cause) const {
    throw InputError(fmt::format("{} {}", describe_atom(system_, atom), cause));
  }

  bool is_in_network(int atom) const {
    return std::ranges::any_of(model_.networks,
                               [&](const Network& network) { return std::ranges::binary_search(network.atoms, atom); });
  }

  /// That of the constraint between two atoms, if a network has one.
  std::optional<float> length_in_network(const std::array<int, 2>& atoms) const {
    for (const Network& network : model_.networks) {
      if (!std::ranges::binary_search(network.atoms, atoms[0])) continue;
      for (const GroupConstraint& one : network.constraints) {
        if (std::minmax(network.atoms[one.a], network.atoms[one.b]) == std::minmax(atoms[0], atoms[1]))
          return one.length;
      }
    }
    return std::nullopt;
  }

  Species& own_species(int atom) {
    std::int32_t& index = model_.species_of_atom[atom];
    if (index < shared_species_) index = append(model_.species, Species(model_.species[index]));
    return model_.species[index];
  }

  /// A water takes the general solver, since its `length` is not in the order of its constraints.
  int own_group_type(int atom) {
    const int group = members_[atom].group;
    const auto [own, is_new] = group_types_.try_emplace(group, model_.group_types.size());
    if (!is_new) return own->second;
    GroupType type = model_.group_types[members_[atom].type];
    const auto first = model_.group_constraints.begin() + type.first_constraint;
    type.first_constraint = append_all(model_.group_constraints, std::vector(first, first + type.constraints));
    if (type.shape == GroupShape::water) type.shape = GroupShape::general;
    model_.group_types.push_back(type);
    for (int k = model_.group_first[group]; k < model_.group_first[group + 1]; ++k) {
      own_species(model_.group_atoms[k]).group_type = own->second;
    }
    return own->second;
  }

  /// Gives the constraint between two atoms its length in state B. Returns false if they have none.
  bool set_length(const std::array<int, 2>& atoms, double length) {
    if (const std::optional<float> in_a = length_in_network(atoms)) {
      if (*in_a == static_cast<float>(length)) return true;
      fail(atoms[0], "has a length that changes in a network of constraints, which is not supported; choose h-bonds");
    }
    const Membership &one = members_[atoms[0]], &other = members_[atoms[1]];
    if (one.group != other.group) return false;
    const GroupType type = model_.group_types[one.type];
    for (int k = 0; k < type.constraints; ++k) {
      const GroupConstraint constraint = model_.group_constraints[type.first_constraint + k];
      if (std::minmax(constraint.a, constraint.b) != std::minmax(one.member, other.member)) continue;
      if (!(length > 0)) fail(atoms[0], "has a constraint without a length in state B");
      if (static_cast<float>(length) == constraint.length) return true;
      const int own = own_group_type(atoms[0]);
      if (lengths_.emplace(own, k).second) made_.lengths.push_back({own, k, {constraint.length, length}});
      return true;
    }
    return false;
  }

  const System& system_;
  const Rigidity& rigidity_;
  std::span<const Membership> members_;
  Model& model_;
  Perturbation& made_;
  std::int64_t shared_species_ = std::ssize(model_.species);
  std::set<int> neighbours_;
  std::map<int, int> group_types_;         // by group
  std::set<std::pair<int, int>> lengths_;  // the first that is given prevails, as in state A
};

}  // namespace

void add_perturbation(const System& system, const ConstraintSettings& settings, const Rigidity& rigidity,
                      std::span<const Membership> members, std::span<const int> lj_types, Model& model) {
  if (system.nonbonded) throw InputError("alchemy needs point charges and Lennard-Jones terms");
  PerturbationBuilder builder(system, rigidity, members, model);
  builder.add_atoms(lj_types);
  builder.add_masses(settings);
  builder.add_terms();
  builder.finish();
}

}  // namespace tessera::compile
