// One force evaluation: which kernels run, in what order, and beside which others.
#pragma once

#include <optional>

#include "core/splitting.hpp"
#include "domain/direct_sum.hpp"
#include "domain/far_terms.hpp"
#include "domain/hippo/terms.hpp"
#include "domain/mesh_solver.hpp"
#include "domain/position_restraints.hpp"
#include "domain/profiler.hpp"
#include "domain/store.hpp"
#include "domain/tuple_forces.hpp"

namespace tessera {

/// The mesh is a long chain of short kernels, and peers wait for the halo, so both go ahead of the interior pairs.
namespace lane {
inline constexpr int mesh = 1, halo = 2;
}

/// The halo payload that returns forces and clears the copies'.
struct ReturnForce {
  using Value = Long3;
  Forces forces;

  TESSERA_INLINE Long3 read(int atom) const {
    const bool finite = forces.narrow[atom].is_finite();
    const Long3 quanta = forces.total(atom);
    forces.clear(atom);
    return finite ? quanta : Long3{not_finite, 0, 0};
  }
  TESSERA_INLINE void write(int atom, const Long3& quanta) const {
    if (quanta.x == not_finite) return forces.flag(atom, NarrowForce::not_finite);
    if (quanta.x == 0 && quanta.y == 0 && quanta.z == 0) return;
    if (is_narrow(vec_cast<float>(quanta), forces.limit))
      return forces.add_narrow(atom, vec_cast<std::int32_t>(quanta));
    forces.add_wide(atom, quanta);
  }

  static constexpr std::int64_t not_finite = std::numeric_limits<std::int64_t>::min();
};

/// `Kernels` names a back end's `Exec`, `Pairs`, `Tuples`, `MeshKernels` and `Fft`, and has a `make_hippo`.
template <class Kernels>
class ForceField {
 public:
  using Exec = typename Kernels::Exec;

  ForceField(Exec& exec, const BackendSetup& setup, Store<Exec>& store, Profiler<Exec>& timed)
      : exec_(exec), setup_(setup), store_(store), timed_(timed), tuples_(exec), mesh_kernels_(exec) {
    const Interactions& interactions = setup.interactions;
    if (interactions.hippo) hippo_ = Kernels::make_hippo(exec, setup, store, timed, pairs_);
    const bool ewald = !hippo_ && interactions.electrostatics == Electrostatics::ewald;
    const std::vector<double> chi = ewald ? choose_splitting(interactions).chi : std::vector<double>{};
    pair_model_ = {make_pair_parameters(interactions, chi), store.atoms().tables.lj, setup.model.lj_types, 0};
    if (ewald) mesh_.emplace(exec, setup);
    if (!hippo_ && interactions.electrostatics == Electrostatics::direct) direct_.emplace(exec, setup);
    if (has_far_terms(setup.model)) far_.emplace(exec, setup);
    if (!setup.model.position_restraints.empty()) springs_.emplace(exec, setup);
    sums_.reserve(evaluation_sums);
  }

  void configure(const Layout& layout) {
    pair_model_.list_radius = static_cast<float>(layout.list_radius);
    pair_model_.outer_radius = static_cast<float>(layout.outer_radius);
    if (setup_.interactions.electrostatics != Electrostatics::direct) pairs_.emplace(exec_, pair_model_);
    if (mesh_) mesh_->configure(layout);
    if (hippo_) hippo_->configure(layout);
  }
  void set_cell(const Cell& cell) {
    if (mesh_) mesh_->set_cell(cell);
    if (hippo_) hippo_->set_cell(cell);
  }
  /// After the ownership or the cell has changed.
  void plan_mesh() {
    if (mesh_ && mesh_->plan(store_.partition().grid, store_.partition().owner)) exec_.forget();
    if (hippo_) hippo_->plan_meshes();
  }

  /// Enqueues the rest of a rebuild.
  void build_lists() {
    if (far_) far_->note_masked_exclusions(scene(), store_.atoms());
    exec_.fork(lane::halo, [&] { timed_("migration", [&] { store_.renumber_tuples(); }); });
    if (pairs_) timed_("lists", [&] { pairs_->build(scene_of_anchors()); });
    exec_.join(lane::halo);
    if (hippo_) timed_("lists", [&] { hippo_->adopt_atoms(); });
  }

  /// Enqueues new lists from the outer ones.
  void prune_lists() {
    if (pairs_) timed_("pruning", [&] { pairs_->prune(scene_of_anchors()); });
  }

  /// Follows `build_lists` or `prune_lists`, outside any replay: marks the point that `complete_lists` waits for.
  void mark_lists_built() {
    if (pairs_) pairs_->mark_built();
  }

  /// Waits for the lists, and makes them again if their buffers were too small. Returns whether they were large enough.
  bool complete_lists() { return !pairs_ || pairs_->complete(scene_of_anchors()); }

  /// A flag in back-end memory that is set while the lists are incomplete; null if they never are.
  const std::int32_t* lists_overflowed() const { return pairs_ ? pairs_->overflowed() : nullptr; }

  void narrow_halo() {
    if (store_.alone()) return;
    if (pairs_) pairs_->mark_used(scene(), store_.used());
    timed_("migration", [&] { store_.narrow_halo(); });
  }

  /// List entries by owned patch.
  void count_work(std::int32_t* per_patch) {
    exec_.zero(per_patch, store_.partition().owned);
    if (pairs_) pairs_->count_work(scene(), per_patch);
  }

  /// Enqueues the additions to the owned atoms' forces and, as wanted, to `sums`.
  ///
  /// A device may run a recording's branches one after another, in another order on each rank. That cannot deadlock,
  /// because every wait for peers is made to follow the signals of all earlier rounds.
  void add_forces(Wanted wanted) {
    const Scene scene = this->scene();
    const Partition& partition = store_.partition();
    const halo::Copy<Particle> positions{store_.atoms().particle};
    const bool shared = !store_.alone();

    // Before the forks, which order its sum over ranks with the mesh's.
    if (far_ && shared) timed_("halo", [&] { far_->collect(scene, store_.atoms()); });
    // Whatever may block the host comes after the interior pairs are enqueued.
    exec_.fork(lane::halo, [&] {
      if (shared) timed_("halo", [&] { store_.halo().start_out(positions); });
    });
    if (mesh_)
      exec_.fork(lane::mesh, [&] {
        timed_("spread", [&] { mesh_kernels_.spread(scene, mesh_->view()); });
        if (shared) exec_.join(lane::halo);
      });
    add_pairs(scene, {0, partition.interior}, wanted);
    exec_.resume(lane::halo, [&] {
      if (shared) timed_("halo", [&] { store_.halo().finish_out(positions); });
      timed_("bonded", [&] { tuples_.add_forces(tuple_scene(), wanted); });
      if (far_ || springs_) timed_("bonded", [&] { add_restraints(wanted); });
      add_pairs(scene, {partition.interior, partition.owned - partition.interior}, wanted);
    });
    if (hippo_) hippo_->add_forces(wanted);
    if (direct_) timed_("pairs", [&] { direct_->add_forces(scene, pair_model_, wanted); });
    if (mesh_) exec_.resume(lane::mesh, [&] { timed_("mesh", [&] { mesh_->solve(wanted, scene.sums); }); });
    if (shared)
      exec_.resume(lane::halo, [&] { timed_("halo", [&] { store_.halo().start_back(ReturnForce{scene.forces}); }); });
    if (shared && mesh_) exec_.resume(lane::halo, [&] { exec_.join(lane::mesh); });
    if (mesh_) {
      exec_.resume(lane::mesh, [&] { timed_("gather", [&] { mesh_kernels_.gather(scene, mesh_->view()); }); });
      exec_.join(lane::mesh);
    }
    if (shared)
      exec_.resume(lane::halo, [&] { timed_("halo", [&] { store_.halo().finish_back(ReturnForce{scene.forces}); }); });
    exec_.join(lane::halo);
  }

  ExactSum* sums() const { return sums_.data(); }
  /// Null for a classical force field.
  hippo::Terms* hippo() const { return hippo_.get(); }

 private:
  Scene scene() const { return store_.scene(sums()); }
  Scene scene_of_anchors() const {
    Scene anchors = scene();
    anchors.particle = store_.atoms().listed;
    return anchors;
  }
  TupleScene tuple_scene() const {
    return {scene(), store_.tuples(), store_.atoms().tables, pair_model_, setup_.interactions.electrostatics};
  }

  void add_restraints(Wanted wanted) {
    if (springs_) springs_->add_forces(store_.atoms(), sums(), wanted);
    if (far_ && store_.alone()) far_->collect(scene(), store_.atoms());
    if (far_) far_->add_forces(tuple_scene(), wanted);
  }

  void add_pairs(const Scene& scene, PatchRange range, Wanted wanted) {
    if (hippo_ || !pairs_ || range.count == 0) return;
    timed_("pairs", [&] { pairs_->add_forces(scene, range, wanted); });
  }

  Exec& exec_;
  BackendSetup setup_;
  Store<Exec>& store_;
  Profiler<Exec>& timed_;
  PairModel pair_model_{};
  std::optional<typename Kernels::Pairs> pairs_;
  std::optional<DirectSum<Exec>> direct_;
  std::optional<FarTerms<Exec>> far_;
  std::optional<PositionRestraints<Exec>> springs_;
  typename Kernels::Tuples tuples_;
  typename Kernels::MeshKernels mesh_kernels_;
  std::optional<MeshSolver<Exec, typename Kernels::Fft>> mesh_;
  std::unique_ptr<hippo::Terms> hippo_;  // reads the lists of `pairs_`
  typename Exec::template Array<ExactSum> sums_;
};

}  // namespace tessera
