// The kernels of far terms, and their `ForceTerm`.
#pragma once

#include "core/geometry/nearest_image.hpp"
#include "domain/atoms/copy_list.hpp"
#include "domain/forces/far_terms.hpp"
#include "domain/forces/tuple_forces.hpp"

namespace tessera {

namespace far {

struct ReadUnwrapped {
  const Particle* particle;
  const Unwrapped* anchor;

  TESSERA_INLINE Unwrapped operator()(int atom) const { return unwrapped(particle[atom].position, anchor[atom]); }
};

struct ReadAnchor {
  const Unwrapped* anchor;

  TESSERA_INLINE Unwrapped operator()(int atom) const { return anchor[atom]; }
};

struct NoteMasked {
  const CellMatrices* matrices;
  int exclusions;  // their kind of item
  FarTerm* terms;
  const std::int32_t* members;
  const Unwrapped* position;

  TESSERA_INLINE void operator()(int i) const {
    FarTerm& item = terms[i];
    if (item.kind != exclusions) return;
    const std::int32_t* pair = members + item.first_member;
    const bool near = is_near_exclusion(*matrices, wrapped(position[pair[0]]), wrapped(position[pair[1]]));
    item.parameters = near ? 0 : TupleView::stretched;
  }
};

struct AddForces {
  TupleInputs s;  // its identities are those of the copy list
  const FarTerm* terms;
  const std::int32_t *members, *owned;
  const Unwrapped* position;
  const Well* wells;
  Vec3<bool> open;
  bool tallied;

  TESSERA_INLINE void operator()(int i, EvaluationTally& tally) const {
    const FarTerm item = terms[i];
    const std::int32_t* entry = members + item.first_member;
    bool concerns_this_rank = false;
    for (int k = 0; k < item.arity; ++k) concerns_this_rank = concerns_this_rank || owned[entry[k]] >= 0;
    if (!concerns_this_rank) return;

    const Cell cell = s.inputs.matrices->cell, lattice = without_open_images(cell, open);
    Double3 x[max_arity]{}, f[max_arity]{};
    for (int k = 1; k < item.arity; ++k) {
      const Double3 edges = (1 / counts_per_edge) * vec_cast<double>(position[entry[k]] - position[entry[k - 1]]);
      x[k] = x[k - 1] + nearest_image(lattice, cell(edges));
    }
    const bool reports = tallied && owned[entry[0]] >= 0;
    compute(item, entry, x, f, [&](term::Index index, double energy) {
      if (reports) tally.add(index, energy);
    });
    Symmetric<double> virial{};
    for (int k = 0; k < item.arity; ++k) {
      if (owned[entry[k]] >= 0) s.inputs.forces.spill(owned[entry[k]], quanta_per_force * vec_cast<float>(f[k]));
      add_outer(virial, x[k], f[k]);
    }
    if (reports) tally.add(term::virial, virial);
  }

  template <class AddEnergy>
  TESSERA_INLINE void compute(const FarTerm& item, const std::int32_t* entry, const Double3* x, Double3* f,
                              const AddEnergy& add_energy) const {
    if (item.kind == FarTerm::restraint) {
      return add_energy(term::restraint, restraint_forces(wells[item.parameters], item.arity, x, f));
    }
    for_each_bonded_kind(s, [&](auto form, int kind) {
      if (item.kind == kind) this->tuple(form, item, entry, x, f, add_energy);
    });
  }

  template <class Kind, class AddEnergy>
  TESSERA_INLINE void tuple(Kind /*form*/, const FarTerm& item, const std::int32_t* /*entry*/, const Double3* x,
                            Double3* f, const AddEnergy& add_energy) const {
    Double3 at[Kind::kind.arity], force[Kind::kind.arity];
    for (int k = 0; k < Kind::kind.arity; ++k) at[k] = x[k];
    Kind::forces(s.tables.table<ParametersOf<Kind>>(item.kind)[item.parameters], s.tables.coefficients, at, force,
                 add_energy);
    for (int k = 0; k < Kind::kind.arity; ++k) f[k] = force[k];
  }

  template <class AddEnergy>
  TESSERA_INLINE void tuple(Exclusion /*form*/, const FarTerm& item, const std::int32_t* entry, const Double3* x,
                            Double3* f, const AddEnergy& add_energy) const {
    if (item.parameters != TupleView::stretched || s.electrostatics == Electrostatics::direct) return;
    f[1] = vec_cast<double>(stretched_pair_force(s, entry[0], entry[1], vec_cast<float>(x[1]), add_energy));
    f[0] = -f[1];
  }
};

}  // namespace far

template <class Exec>
class FarTerms final : public ForceTerm {
 public:
  explicit FarTerms(const TermContext<Exec>& context)
      : ForceTerm({Phase::collect, Phase::boundary}), context_(context), list_(context.exec, context.setup) {
    const Model& model = context.setup.model;
    const int exclusions = model.find(Exclusion::kind);
    has_exclusions_ = exclusions >= 0 && !model.tuples[exclusions].far_words.empty();
    const FarPlan plan = plan_far_terms(model, context.setup.copies);
    std::vector<std::int32_t> ids;
    for (const Identity& atom : plan.listed) ids.push_back(atom.id);
    list_.assign(ids);
    position_.reserve(ids.size());
    count_ = static_cast<int>(plan.terms.size());
    context.exec.upload(terms_, plan.terms);
    context.exec.upload(members_, plan.members);
    context.exec.upload(listed_, plan.listed);
    context.exec.upload(wells_, plan.wells);
  }

  bool set_restraints(const RestraintValues& values) override {
    context_.exec.upload(wells_, values.wells);
    return !values.wells.empty();
  }

  /// Notes which exclusions the new lists will mask.
  void before_lists() override {
    if (!has_exclusions_) return;
    const ForceInputs inputs = context_.inputs();
    list_.gather(inputs, far::ReadAnchor{context_.store.atoms().anchor}, position_.data());
    context_.exec.for_each(count_, far::NoteMasked{inputs.matrices, context_.store.tuples().exclusions, terms_.data(),
                                                   members_.data(), position_.data()});
  }

  /// A lone rank has no sum over ranks to order, and so collects its atoms off the main stream.
  void add_forces(Phase phase, Wanted wanted) override {
    if (context_.store.alone() == (phase == Phase::boundary)) {
      const AtomView atoms = context_.store.atoms();
      context_.timed(phase == Phase::collect ? "halo" : "bonded", [&] {
        list_.gather(context_.inputs(), far::ReadUnwrapped{atoms.particle, atoms.anchor}, position_.data());
      });
    }
    if (phase != Phase::boundary) return;
    TupleInputs inputs = context_.tuple_inputs();
    inputs.inputs.identity = listed_.data();
    const far::AddForces body{inputs,
                              terms_.data(),
                              members_.data(),
                              list_.owned(),
                              position_.data(),
                              wells_.data(),
                              context_.setup.model.open_axes,
                              wanted != Wanted::forces};
    context_.timed("bonded", [&] { context_.exec.template sum<evaluation_sums>(count_, context_.sums, body); });
  }

 private:
  template <class T>
  using Array = typename Exec::template Array<T>;

  TermContext<Exec> context_;
  CopyList<Exec> list_;
  bool has_exclusions_ = false;
  int count_ = 0;
  Array<FarTerm> terms_;
  Array<std::int32_t> members_;
  Array<Identity> listed_;
  Array<Well> wells_;
  Array<Unwrapped> position_;
};

template <class Exec>
std::unique_ptr<ForceTerm> make_far_terms(const TermContext<Exec>& context) {
  return std::make_unique<FarTerms<Exec>>(context);
}

}  // namespace tessera
