// The forces of one stored tuple. Each back end supplies the loop around it and the place where forces go.
#pragma once

#include "core/bonded/all_forms.hpp"
#include "core/nonbonded/dispersion_split.hpp"
#include "domain/forces/tuple_inputs.hpp"

namespace tessera {

/// Calls visit(Kind{}, its kind of item) for exclusions and for each form with a formula.
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
template <class Visitor>
TESSERA_INLINE void for_each_bonded_kind(const TupleInputs& s, Visitor&& visit) {
  AllForms::for_each([&](auto form, int number) { visit(form, int{s.kinds.of_form[number]}); });
  visit(Exclusion{}, s.tuples.exclusions);
}

/// Takes back what the pair kernel and the mesh gave an excluded pair that the lists do not mask. The result is in the
/// units of `core/nonbonded/pair.hpp`: the force, and the Coulomb and Lennard-Jones energies.
TESSERA_NOINLINE inline Float3 cancel_stretched_pair(const TupleInputs& s, int i, int j, float distance2) {
  const PairParameters& p = s.pairs.parameters;
  const auto species = [&](int atom) -> const Species& { return s.inputs.species[s.inputs.identity[atom].species]; };
  const float charges = (species(i).charge * p.charge_scale) * (species(j).charge * p.charge_scale);
  const LjPair lj = s.pairs.lj[species(i).lj_type * s.pairs.lj_types + species(j).lj_type];
  const float r2 = saturate(distance2), inv_r = inverse_sqrt(r2);
  PairTerm<float> coulomb{};
  if (s.electrostatics == Electrostatics::ewald) {
    const float inverse = inverse_sqrt(distance2);
    coulomb = {inverse * inverse * inverse, inverse};
  } else {
    const PairTerm<float> given = screened_coulomb<CoulombForm::general>(p, r2, inv_r);
    const PairTerm<float> due = screened_coulomb<CoulombForm::general>(p, r2, 0.0F);
    coulomb = {given.force_over_r - p.excluded_weight * due.force_over_r,
               given.energy - p.excluded_weight * due.energy};
  }
  PairTerm<float> both = lennard_jones(p, r2, inv_r, lj.c6, lj.c12, charges * coulomb.force_over_r);
  if (p.lj_form == LjForm::beside_mesh) {
    // Within the cutoff the pair kernel has undone the mesh, and added a shift.
    const auto root = [&](int atom) { return dispersion_root(s.pairs.lj, s.pairs.lj_types, species(atom).lj_type); };
    const float g = root(i) * root(j);
    const PairTerm<float> unit = r2 < 1 ? PairTerm<float>{0, p.shift6 / 6} : undo_mesh_beyond_cutoff(distance2);
    both.force_over_r -= g * unit.force_over_r;
    both.energy -= g * unit.energy;
  }
  return {-both.force_over_r, -charges * coulomb.energy, -both.energy};
}

/// The same in kJ/mol and nm: the force on atom j, which lies at `offset` from atom i.
template <class AddEnergy>
TESSERA_INLINE Float3 stretched_pair_force(const TupleInputs& s, int i, int j, const Float3& offset,
                                           const AddEnergy& add_energy) {
  const PairParameters& p = s.pairs.parameters;
  const Float3 d = (1 / p.cutoff) * offset;
  const auto [force, coulomb, lj] = cancel_stretched_pair(s, i, j, norm2(d));
  add_energy(term::coulomb, coulomb * p.energy_unit);
  add_energy(term::lj, lj * p.energy_unit);
  return (force / quanta_per_force) * d;
}

/// Calls add_force(AtomRef, quanta) for each atom. Energies and the virial go to `tally` if `Tallied`.
template <class Kind, bool Tallied, class AddForce>
TESSERA_INLINE void add_tuple(const TupleInputs& s, const Triangular<float>& nm, int kind, int item,
                              EvaluationTally& tally, AddForce&& add_force) {
  constexpr int arity = Kind::kind.arity;
  const Word* tuple = s.tuples.tuple(kind, item);
  const Word parameters = tuple[arity];
  AtomRef refs[arity];
  TESSERA_UNROLL
  for (int k = 0; k < arity; ++k) refs[k] = {tuple[k]};
  if (parameters == TupleView::broken) return;

  Float3 x[arity], f[arity];
  const Fraction origin = s.inputs.particle[refs[0].atom()].position;
  x[0] = {};
  TESSERA_UNROLL
  for (int k = 1; k < arity; ++k)
    x[k] = nm(vec_cast<float>(difference(s.inputs.particle[refs[k].atom()].position, origin)));

  const auto add_energy = [&](term::Index index, float energy) {
    if constexpr (Tallied) tally.add(index, energy);
  };
  if constexpr (std::same_as<Kind, Exclusion>) {
    if (parameters != TupleView::stretched) return;
    f[1] = stretched_pair_force(s, refs[0].atom(), refs[1].atom(), x[1], add_energy);
    f[0] = -f[1];
  } else {
    Kind::forces(s.tables.table<ParametersOf<Kind>>(kind)[parameters], s.tables.coefficients, x, f, add_energy);
  }

  Symmetric<float> virial{};
  TESSERA_UNROLL
  for (int k = 0; k < arity; ++k) {
    add_force(refs[k], quanta_per_force * f[k]);
    if (Tallied && k > 0) add_outer(virial, x[k], f[k]);
  }
  if constexpr (Tallied) tally.add(term::virial, virial);
}

}  // namespace tessera
