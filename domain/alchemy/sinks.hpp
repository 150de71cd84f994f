// What becomes of the perturbed interactions: forces and energies for an evaluation, or their dependence on lambda.
#pragma once

#include "domain/alchemy/items.hpp"
#include "domain/forces/force_term.hpp"

namespace tessera::alchemy {

/// Where forces go.
struct Targets {
  Forces forces;
  const std::int32_t* owned;  // as in `Members`
  /// By perturbed atom: what this rank's other atoms add to its force. A lone rank has none, and adds to `forces`.
  Forces shares;
};

/// The forces have the same bits with and without `Tallied`. `Usual` is as in `Items::is_usual`.
template <bool Tallied, bool Usual>
struct ForceSink {
  static constexpr bool is_usual = Usual;

  const Targets& targets;
  EvaluationTally* tally;  // null for an item that another rank reports

  TESSERA_INLINE void push_atom(int atom, const Float3& quanta) const {
    if (quanta.x != 0 || quanta.y != 0 || quanta.z != 0) targets.forces.add(atom, quanta);
  }
  TESSERA_INLINE void push_member(int member, const Float3& quanta) const {
    if (const int atom = targets.owned[member]; atom >= 0) targets.forces.add(atom, quanta);
  }
  TESSERA_INLINE void push_from_outside(int member, const Float3& quanta) const {
    targets.shares.narrow != nullptr ? targets.shares.add(member, quanta) : push_member(member, quanta);
  }

  /// `unit` turns its energies into kJ/mol, and `d` is in cutoffs.
  TESSERA_INLINE void add_pair(const MixedPair& pair, float unit, const Float3& d, bool is_14) const {
    if (!Tallied || tally == nullptr) return;
    is_14 ? tally->add(term::coulomb14, unit * pair.coulomb) : tally->add(term::coulomb, unit * pair.coulomb);
    is_14 ? tally->add(term::lj14, unit * pair.lj) : tally->add(term::lj, unit * pair.lj);
    Symmetric<float> virial{};
    add_outer(virial, (unit * pair.force_over_r) * d, d);
    tally->add(term::virial, virial);
  }

  /// A part of L(qB - qA); see waves.hpp.
  template <class Sources>
  TESSERA_INLINE void add_missing(Sources /*of*/, float energy, Symmetric<float> virial, const Point& at) const {
    for (float& value : virial.value) value *= Sources::missing_share(at);
    if (!Tallied || tally == nullptr) return;
    tally->add(Sources::reported, Sources::missing_share(at) * energy);
    tally->add(term::virial, virial);
  }

  TESSERA_INLINE void add_term(const Term& term, double lambda, double scale, const Double3* x) const {
    Double3 f[4];
    const double energy = perturbed_forces(term.law, lambda, term.arity, x, f);
    Symmetric<double> virial{};
    for (int k = 0; k < term.arity; ++k) {
      push_member(term.atoms[k], vec_cast<float>((quanta_per_force * scale) * f[k]));
      add_outer(virial, x[k], scale * f[k]);
    }
    if (!Tallied || tally == nullptr) return;
    tally->add(term.law.reported, scale * energy);
    tally->add(term::virial, virial);
  }
};

/// Sums one thread's items under one state.
struct ResponseSink {
  static constexpr bool is_usual = false;

  bool is_present;  // whether that is the state which the simulation is in
  double energy = 0, slopes[lambda::count] = {}, mesh_slopes[2] = {};

  TESSERA_INLINE void push_atom(int /*atom*/, const Float3& /*quanta*/) const {}
  TESSERA_INLINE void push_member(int /*member*/, const Float3& /*quanta*/) const {}
  TESSERA_INLINE void push_from_outside(int /*member*/, const Float3& /*quanta*/) const {}

  TESSERA_INLINE void add_pair(const MixedPair& pair, float unit, const Float3& /*d*/, bool /*is_14*/) {
    energy += double{unit} * pair.coulomb + double{unit} * pair.lj;
    slopes[lambda::coul] += double{unit} * pair.coulomb_slope;
    slopes[lambda::vdw] += double{unit} * pair.lj_slope;
  }

  template <class Sources>
  TESSERA_INLINE void add_missing(Sources /*of*/, float missing, const Symmetric<float>& /*virial*/, const Point& at) {
    mesh_slopes[Sources::mesh] += (1 - 2 * at.lambdas[Sources::component]) * missing;
  }

  TESSERA_INLINE void add_term(const Term& term, double lambda, double scale, const Double3* x) {
    Double3 unused[4];
    energy += scale * perturbed_forces(term.law, lambda, term.arity, x, unused);
    if (!is_present) return;
    const double slope = scale * perturbed_slope(term.law, lambda, term.arity, x);
    slopes[lambda::bonded] += term.law.component == lambda::bonded ? slope : 0;
    slopes[lambda::restraint] += term.law.component == lambda::restraint ? slope : 0;
  }

  TESSERA_INLINE void flush(ExactSum* sums, int state) const {
    add_exactly(sums[ResponseRequest::energies + state], energy);
    if (!is_present) return;
    TESSERA_UNROLL
    for (int k = 0; k < lambda::count; ++k) add_exactly(sums[ResponseRequest::curved_slopes + k], slopes[k]);
    add_exactly(sums[ResponseRequest::linear_slopes + lambda::coul], mesh_slopes[electrostatic_mesh]);
    add_exactly(sums[ResponseRequest::linear_slopes + lambda::vdw], mesh_slopes[dispersion_mesh]);
  }
};

}  // namespace tessera::alchemy
