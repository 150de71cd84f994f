// Long-range forces by a mesh. A mesh has a source, which is what the atoms spread on it, and a `MeshLaw`, which turns
// that into a potential.
#pragma once

#include "core/nonbonded/dispersion_split.hpp"
#include "domain/forces/force_term.hpp"
#include "domain/mesh/mesh_solver.hpp"

namespace tessera {

/// The source of the electrostatic mesh. A source gives each owned atom's position and its strength, as a `Particle`.
/// `make_room` follows each migration, and `renew` precedes each spreading.
struct PointCharges {
  void make_room() {}
  void renew() {}
  const Particle* operator()(const ForceInputs& inputs) const { return inputs.particle; }
};

/// Reads C6 from the pairs' table, and so follows REST2.
struct SetDispersionSource {
  ForceInputs inputs;
  const LjPair* lj;
  int lj_types;
  const float* perturbed_roots;
  float unit;  // see `dispersion_source_unit`
  Particle* sources;

  TESSERA_INLINE void operator()(int atom) const {
    const int species = inputs.identity[atom].species;
    float root = dispersion_root(lj, lj_types, inputs.species[species].lj_type);
    if (perturbed_roots != nullptr) root += perturbed_roots[species];
    sources[atom] = {inputs.particle[atom].position, unit * root};
  }
};

/// The source of the mesh of LJ-PME.
template <class Exec>
class DispersionSources {
 public:
  explicit DispersionSources(const TermContext<Exec>& context) : context_(context) {
    const Model& model = context.setup.model;
    if (!model.perturbation.empty()) context.exec.upload(perturbed_roots_, std::vector<float>(model.species.size()));
  }

  /// By species: the roots of perturbed atoms, which have none in the pairs' table. Null without alchemy.
  float* perturbed_roots() const { return perturbed_roots_.data(); }

  void make_room() {
    if (const int atoms = context_.inputs().home_atoms; atoms > capacity_) {
      capacity_ = atoms + atoms / 8;
      context_.exec.wait();
      context_.exec.forget();
      sources_.reserve(capacity_);
    }
  }

  void renew() {
    const PairModel& pairs = context_.pair_model;
    const ForceInputs inputs = context_.inputs();
    const float unit = dispersion_source_unit(context_.setup.interactions.cutoff);
    context_.exec.for_each(inputs.home_atoms, SetDispersionSource{inputs, pairs.lj, pairs.lj_types, perturbed_roots(),
                                                                  unit, sources_.data()});
  }

  const Particle* operator()(const ForceInputs& /*inputs*/) const { return sources_.data(); }

 private:
  TermContext<Exec> context_;
  typename Exec::template Array<Particle> sources_;
  typename Exec::template Array<float> perturbed_roots_;
  int capacity_ = 0;
};

template <class Kernels, class Source>
class MeshForces final : public ForceTerm {
 public:
  using Exec = typename Kernels::Exec;

  /// `mesh` is its place among the layout's meshes.
  MeshForces(const TermContext<Exec>& context, int mesh, Source source, const MeshLaw& law)
      : ForceTerm({Phase::spread, Phase::share, Phase::gather}),
        context_(context),
        source_(std::move(source)),
        kernels_(context.exec),
        solver_(context.exec, context.setup, mesh, law) {}

  void add_forces(Phase phase, Wanted wanted) override {
    const ForceInputs inputs = source_inputs();
    const bool alone = context_.store.alone();
    if (phase == Phase::spread) {
      context_.timed("spread", [&] {
        source_.renew();
        kernels_.spread(inputs, solver_.view());
      });
    }
    if (phase == Phase::share && !alone) context_.timed("mesh", [&] { solver_.start_solving(wanted, inputs.sums); });
    if (phase != Phase::gather) return;
    context_.timed("mesh",
                   [&] { alone ? solver_.solve(wanted, inputs.sums) : solver_.finish_solving(wanted, inputs.sums); });
    context_.timed("gather", [&] { kernels_.gather(inputs, solver_.view().weighted(weight_)); });
  }

  void set_mesh_weight(int weight) override { weight_ = weight; }
  void gather_again(int weight) override { kernels_.gather(source_inputs(), solver_.view().weighted(weight)); }

  MeshView view() const { return solver_.view(); }

  void after_lists() override { source_.make_room(); }
  void configure(const Layout& layout) override { solver_.configure(layout); }
  void set_cell(const Cell& cell) override { solver_.set_cell(cell); }
  void plan() override {
    const Partition& partition = context_.store.partition();
    if (solver_.plan(partition.grid, partition.owner)) context_.exec.forget();
  }

 private:
  ForceInputs source_inputs() const {
    ForceInputs inputs = context_.inputs();
    inputs.particle = source_(inputs);
    return inputs;
  }

  TermContext<Exec> context_;
  Source source_;
  typename Kernels::MeshKernels kernels_;
  MeshSolver<Exec, typename Kernels::Transform> solver_;
  int weight_ = 1;
};

}  // namespace tessera
