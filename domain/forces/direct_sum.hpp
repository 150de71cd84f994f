// Nonbonded forces with no cutoff. Every rank gets all positions, and sums whole rows for its own atoms.
#pragma once

#include <numeric>
#include <vector>

#include "domain/atoms/atom_view.hpp"
#include "domain/atoms/copy_list.hpp"
#include "domain/backend.hpp"
#include "domain/forces/force_term.hpp"

namespace tessera {
namespace direct {

struct ReadFraction {
  const Particle* particle;

  TESSERA_INLINE Fraction operator()(int atom) const { return particle[atom].position; }
};

/// One atom against a stretch of the global order.
struct Row {
  static constexpr int block = 32;  // pairs per float sum

  ForceInputs inputs;
  PairModel pairs;
  const Fraction* all;
  const std::int32_t* species_of_atom;
  int atoms, atoms_per_copy, stretch;
  Wanted wanted;

  TESSERA_INLINE void operator()(int item, EvaluationTally& tally) const {
    const int atom = item % inputs.home_atoms, begin = item / inputs.home_atoms * stretch;
    for (int first = begin; first < lesser(begin + stretch, atoms); first += block) add_block(atom, first, tally);
  }

  TESSERA_INLINE void add_block(int atom, int first, EvaluationTally& tally) const {
    const PairParameters& p = pairs.parameters;
    const int id = inputs.identity[atom].id;
    const Species own = inputs.species[inputs.identity[atom].species];
    const auto bit = [first](int j) { return j >= first && j < first + block ? 1U << (j - first) : 0U; };
    std::uint32_t skipped = bit(id);
    for (int k = 0; k < own.exclusions; ++k) skipped |= bit(id + inputs.exclusion_offsets[own.first_exclusion + k]);

    const Triangular<float> cutoffs = inputs.matrices->cutoffs;
    Float3 force{};
    float coulomb = 0, lj = 0;
    Symmetric<float> virial{};
    for (int j = first; j < lesser(first + block, atoms); ++j) {
      if ((skipped & bit(j)) != 0) continue;
      const Species& other = inputs.species[species_of_atom[j % atoms_per_copy]];
      const Float3 d = cutoffs(vec_cast<float>(difference(all[id], all[j])));
      const float inv_r = inverse_sqrt(greater(norm2(d), p.least_r2));
      const float energy = (own.charge * p.charge_scale) * (other.charge * p.charge_scale) * inv_r;
      const LjPair c = pairs.lj[own.lj_type * pairs.lj_types + other.lj_type];
      const PairTerm<float> pair = lennard_jones<LjForm::plain>(p, 0.0F, inv_r, c.c6, c.c12, energy * inv_r * inv_r);
      force = mul_add(pair.force_over_r, d, force);
      coulomb += energy;
      lj += pair.energy;
      add_outer(virial, (0.5F * p.energy_unit * pair.force_over_r) * d, d);
    }
    inputs.forces.spill(atom, force);
    if (wanted == Wanted::forces) return;
    tally.add(term::coulomb, 0.5F * p.energy_unit * coulomb);
    tally.add(term::lj, 0.5F * p.energy_unit * lj);
    tally.add(term::virial, virial);
  }
};

}  // namespace direct

template <class Exec>
class DirectSum final : public ForceTerm {
 public:
  explicit DirectSum(const TermContext<Exec>& context)
      : ForceTerm({Phase::whole}),
        context_(context),
        atoms_(context.setup.model.atoms() * context.setup.copies),
        list_(context.exec, context.setup) {
    std::vector<std::int32_t> ids(atoms_);
    std::iota(ids.begin(), ids.end(), 0);
    list_.assign(ids);
    all_.reserve(atoms_);
    context.exec.upload(species_of_atom_, context.setup.model.species_of_atom);
  }

  void add_forces(Phase /*phase*/, Wanted wanted) override {
    context_.timed("pairs", [&] { add_rows(context_.inputs(), context_.pair_model, wanted); });
  }

 private:
  void add_rows(const ForceInputs& inputs, PairModel pairs, Wanted wanted) {
    list_.gather(inputs, direct::ReadFraction{inputs.particle}, all_.data());

    constexpr int most_items = 1 << 22, block = direct::Row::block;
    const int stretch = block * divide_up(divide_up(atoms_, block), greater(most_items / atoms_, 1));
    pairs.parameters.shift6 = pairs.parameters.shift12 = 0;
    context_.exec.template sum<evaluation_sums>(inputs.home_atoms * divide_up(atoms_, stretch), inputs.sums,
                                                direct::Row{inputs, pairs, all_.data(), species_of_atom_.data(), atoms_,
                                                            context_.setup.model.atoms(), stretch, wanted});
  }

  TermContext<Exec> context_;
  int atoms_;
  CopyList<Exec> list_;
  typename Exec::template Array<Fraction> all_;
  typename Exec::template Array<std::int32_t> species_of_atom_;
};

}  // namespace tessera
