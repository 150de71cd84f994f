// Long-range forces by a mesh. A mesh has a source, which is what the atoms spread on it, and a `MeshLaw`, which turns
// that into a potential.
#pragma once

#include "domain/forces/force_term.hpp"
#include "domain/mesh/mesh_solver.hpp"

namespace tessera {

/// The source of the electrostatic mesh. A source gives each owned atom's position and its strength, as a `Particle`.
struct PointCharges {
  const Particle* operator()(const ForceInputs& inputs) const { return inputs.particle; }
};

template <class Kernels, class Source>
class MeshForces final : public ForceTerm {
 public:
  using Exec = typename Kernels::Exec;

  /// `mesh` is its place among the layout's meshes.
  MeshForces(const TermContext<Exec>& context, int mesh, Source source, const MeshLaw& law)
      : ForceTerm({Phase::spread, Phase::share, Phase::gather}),
        context_(context),
        source_(source),
        kernels_(context.exec),
        solver_(context.exec, context.setup, mesh, law) {}

  void add_forces(Phase phase, Wanted wanted) override {
    ForceInputs inputs = context_.inputs();
    inputs.particle = source_(inputs);
    const bool alone = context_.store.alone();
    if (phase == Phase::spread) context_.timed("spread", [&] { kernels_.spread(inputs, solver_.view()); });
    if (phase == Phase::share && !alone) context_.timed("mesh", [&] { solver_.start_solving(wanted, inputs.sums); });
    if (phase != Phase::gather) return;
    context_.timed("mesh",
                   [&] { alone ? solver_.solve(wanted, inputs.sums) : solver_.finish_solving(wanted, inputs.sums); });
    context_.timed("gather", [&] { kernels_.gather(inputs, solver_.view()); });
  }

  MeshView view() const { return solver_.view(); }

  void configure(const Layout& layout) override { solver_.configure(layout); }
  void set_cell(const Cell& cell) override { solver_.set_cell(cell); }
  void plan() override {
    const Partition& partition = context_.store.partition();
    if (solver_.plan(partition.grid, partition.owner)) context_.exec.forget();
  }

 private:
  TermContext<Exec> context_;
  Source source_;
  typename Kernels::MeshKernels kernels_;
  MeshSolver<Exec, typename Kernels::Fft> solver_;
};

}  // namespace tessera
