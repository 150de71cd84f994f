// Terms whose atoms may be any distance apart: restraints and far tuples. A copy list brings their positions to every
// rank. Each rank that owns one of a term's atoms computes the term and keeps its own forces, so none are sent back.
#pragma once

#include <vector>

#include "core/bonded/restraint.hpp"
#include "core/nearest_image.hpp"
#include "domain/copy_list.hpp"
#include "domain/tuple_forces.hpp"

namespace tessera {

struct FarTerm {
  static constexpr int restraint = TupleKinds::count;  // the kind that is no tuple

  std::int32_t kind, arity;
  std::int32_t parameters;    // index into the kind's table. For an exclusion, whether it is stretched.
  std::int32_t first_member;  // index into the plan's members
};

/// The far terms of all copies.
struct FarPlan {
  std::vector<FarTerm> terms;
  std::vector<std::int32_t> members;  // entries of the copy list
  std::vector<Identity> listed;       // by entry
  std::vector<Well> wells;
};

bool has_far_terms(const Model& model);
FarPlan plan_far_terms(const Model& model, int copies);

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
  const Frame* frame;
  FarTerm* terms;
  const std::int32_t* members;
  const Unwrapped* position;

  TESSERA_INLINE void operator()(int i) const {
    FarTerm& item = terms[i];
    if (item.kind != TupleKinds::index<Exclusion>) return;
    const std::int32_t* pair = members + item.first_member;
    const bool near = is_near_exclusion(*frame, wrapped(position[pair[0]]), wrapped(position[pair[1]]));
    item.parameters = near ? 0 : TupleView::stretched;
  }
};

struct AddForces {
  TupleScene s;  // its identities are those of the copy list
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

    const Cell cell = s.scene.frame->cell, lattice = without_open_images(cell, open);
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
      if (owned[entry[k]] >= 0) s.scene.forces.spill(owned[entry[k]], quanta_per_force * vec_cast<float>(f[k]));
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
    BondedKinds::for_each([&](auto kind) {
      if (item.kind == TupleKinds::index<decltype(kind)>) this->tuple(kind, item.parameters, entry, x, f, add_energy);
    });
  }

  template <class Kind, class AddEnergy>
  TESSERA_INLINE void tuple(Kind /*kind*/, int parameters, const std::int32_t* /*entry*/, const Double3* x, Double3* f,
                            const AddEnergy& add_energy) const {
    Double3 at[Kind::arity], force[Kind::arity];
    for (int k = 0; k < Kind::arity; ++k) at[k] = x[k];
    tuple_forces(s.tables.of<Kind>()[parameters], s.tables.coefficients, at, force, add_energy);
    for (int k = 0; k < Kind::arity; ++k) f[k] = force[k];
  }

  template <class AddEnergy>
  TESSERA_INLINE void tuple(Exclusion /*kind*/, int state, const std::int32_t* entry, const Double3* x, Double3* f,
                            const AddEnergy& add_energy) const {
    if (state != TupleView::stretched || s.electrostatics == Electrostatics::direct) return;
    f[1] = vec_cast<double>(stretched_pair_force(s, entry[0], entry[1], vec_cast<float>(x[1]), add_energy));
    f[0] = -f[1];
  }
};

}  // namespace far

template <class Exec>
class FarTerms {
 public:
  FarTerms(Exec& exec, const BackendSetup& setup)
      : exec_(exec),
        list_(exec, setup),
        open_(setup.model.open_axes),
        has_exclusions_(!setup.model.far_tuples[TupleKinds::index<Exclusion>].empty()) {
    const FarPlan plan = plan_far_terms(setup.model, setup.copies);
    std::vector<std::int32_t> ids;
    for (const Identity& atom : plan.listed) ids.push_back(atom.id);
    list_.assign(ids);
    position_.reserve(ids.size());
    count_ = static_cast<int>(plan.terms.size());
    exec.upload(terms_, plan.terms);
    exec.upload(members_, plan.members);
    exec.upload(listed_, plan.listed);
    exec.upload(wells_, plan.wells);
  }

  /// Collective; see `CopyList::gather`.
  void collect(const Scene& scene, const AtomView& atoms) {
    list_.gather(scene, far::ReadUnwrapped{atoms.particle, atoms.anchor}, position_.data());
  }

  /// Collective, at each rebuild.
  void note_masked_exclusions(const Scene& scene, const AtomView& atoms) {
    if (!has_exclusions_) return;
    list_.gather(scene, far::ReadAnchor{atoms.anchor}, position_.data());
    exec_.for_each(count_, far::NoteMasked{scene.frame, terms_.data(), members_.data(), position_.data()});
  }

  /// Follows `collect`.
  void add_forces(TupleScene scene, Wanted wanted) {
    scene.scene.identity = listed_.data();
    exec_.template sum<evaluation_sums>(
        count_, scene.scene.sums,
        far::AddForces{scene, terms_.data(), members_.data(), list_.owned(), position_.data(), wells_.data(), open_,
                       wanted != Wanted::forces});
  }

 private:
  template <class T>
  using Array = typename Exec::template Array<T>;

  Exec& exec_;
  CopyList<Exec> list_;
  Vec3<bool> open_;
  bool has_exclusions_;
  int count_ = 0;
  Array<FarTerm> terms_;
  Array<std::int32_t> members_;
  Array<Identity> listed_;
  Array<Well> wells_;
  Array<Unwrapped> position_;
};

}  // namespace tessera
