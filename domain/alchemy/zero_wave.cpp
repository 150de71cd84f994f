#include "domain/alchemy/zero_wave.hpp"

#include "core/nonbonded/splitting.hpp"
#include "domain/mesh/dispersion_law.hpp"
#include "domain/mesh/influence.hpp"

namespace tessera::alchemy {

ZeroWave make_background(const Model& model, int copies, const Interactions& interactions, const Plan& plan) {
  const double in_vacuum = background_coefficient(choose_splitting(interactions).chi, interactions.cutoff, 1);
  ZeroWave wave{in_vacuum / interactions.relative_permittivity,
                {copies * (model.total_charge - model.tempering.charge), copies * model.tempering.charge}};
  for (const Perturbation::Atom& b : model.perturbation.atoms) {
    const int species = model.species_of_atom[b.atom];
    wave.added.at(plan.by_species[species].is_tempered ? 1 : 0) += copies * (b.charge - model.species[species].charge);
  }
  return wave;
}

ZeroWave make_mean_dispersion(const Model& model, int copies, const Interactions& interactions, const Plan& plan) {
  ZeroWave wave{make_dispersion_law(model, interactions).background};
  const double unit = copies * double{dispersion_source_unit(interactions.cutoff)};
  for (const std::int32_t species : model.species_of_atom) {
    const PairAtom& atom = plan.by_species[species];
    const double in_a = unit * plan.roots[atom.lj_type[0]], in_b = unit * plan.roots[atom.lj_type[1]];
    wave.in_a.at(atom.is_tempered ? 1 : 0) += in_a;
    wave.added.at(atom.is_tempered ? 1 : 0) += in_b - in_a;
  }
  return wave;
}

}  // namespace tessera::alchemy
