// Keeps the meshes' sources, the masses and the constraint lengths in back-end memory at their present values.
#pragma once

#include <vector>

#include "core/nonbonded/mesh_charge.hpp"
#include "domain/alchemy/plan.hpp"
#include "domain/forces/force_term.hpp"

namespace tessera::alchemy {

/// Atoms carry copies of their species' charge and inverse mass.
struct RenewAtom {
  AtomView atoms;
  bool keeps_kinetic_energy;

  TESSERA_INLINE void operator()(int atom) const {
    const Species& species = atoms.tables.species[atoms.identity[atom].species];
    atoms.particle[atom].charge = atoms.listed[atom].charge = species.charge;
    if (atom >= atoms.home_atoms) return;
    Velocity& velocity = atoms.velocity[atom];
    if (velocity.inverse_mass == species.inverse_mass) return;
    const float scale = keeps_kinetic_energy ? std::sqrt(species.inverse_mass / velocity.inverse_mass) : 1;
    velocity = {scale * velocity.value, species.inverse_mass};
  }
};

template <class Exec>
class StateTables {
 public:
  /// Takes the perturbed atoms out of the ordinary Lennard-Jones terms. Call `set` next.
  StateTables(const TermContext<Exec>& context, float* dispersion_roots)
      : context_(context), dispersion_roots_(dispersion_roots) {
    const Model& model = context.setup.model;
    for (const Perturbation::Atom& b : model.perturbation.atoms) context.exec.zero(&species_of(b.atom)->lj_type, 1);
  }

  void set(const Lambdas& lambdas, double root, const Plan& plan, bool keeps_kinetic_energy) {
    const Model& model = context_.setup.model;
    Tables<Exec>& tables = context_.store.tables();
    std::vector<Overwrite> all;
    for (const Perturbation::Atom& b : model.perturbation.atoms) {
      const int species = model.species_of_atom[b.atom];
      const PairAtom& atom = plan.by_species[species];
      const auto source = [&](const EndValues& ends, lambda::Component component) {
        return static_cast<float>((atom.is_tempered ? root : 1) * mix(ends, lambdas[component]));
      };
      const float charge = source({model.species[species].charge, b.charge}, lambda::coul);
      all.push_back({&species_of(b.atom)->charge, hidden_from_pairs(std::abs(charge) < least_charge ? 0 : charge)});
      if (dispersion_roots_ == nullptr) continue;
      const EndValues roots{plan.roots[atom.lj_type[0]], plan.roots[atom.lj_type[1]]};
      all.push_back({dispersion_roots_ + species, source(roots, lambda::vdw)});
    }
    for (const auto& [atom, ends] : model.perturbation.masses) {
      const auto mass = static_cast<float>(mix(ends, lambdas[lambda::mass]));
      all.insert(all.end(), {{&species_of(atom)->mass, mass}, {&species_of(atom)->inverse_mass, 1 / mass}});
    }
    for (const auto& [index, constraint, ends] : model.perturbation.lengths) {
      const GroupType& type = model.group_types[index];
      const auto length = static_cast<float>(mix(ends, lambdas[lambda::bonded]));
      all.push_back({&tables.group_constraints()[type.first_constraint + constraint].length, length});
      if (type.shape == GroupShape::star) all.push_back({&tables.group_types()[index].length[constraint], length});
    }
    Exec& exec = context_.exec;
    exec.for_each(static_cast<int>(all.size()), ApplyOverwrites{exec.upload(overwrites_, all)});
    exec.for_each(context_.inputs().atoms, RenewAtom{context_.store.atoms(), keeps_kinetic_energy});
  }

 private:
  /// In back-end memory.
  Species* species_of(int atom) const {
    return context_.store.tables().species() + context_.setup.model.species_of_atom[atom];
  }

  TermContext<Exec> context_;
  float* dispersion_roots_;  // as in `PerturbedMeshes`
  typename Exec::template Array<Overwrite> overwrites_;
};

}  // namespace tessera::alchemy
