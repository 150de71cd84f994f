#include "tests/domain/trial.hpp"

#include <algorithm>

#include "core/nonbonded/splitting.hpp"
#include "cpu/backend.hpp"
#include "decomposition/patch_grid.hpp"
#include "gpu/backend.hpp"

namespace tessera::test {
namespace {

Layout choose_layout(const Sample& sample, const Model& model) {
  const double radius = sample.interactions.cutoff + sample.list_buffer;
  const double outer = sample.outer_buffer > 0 ? sample.interactions.cutoff + sample.outer_buffer : 0;
  const double height = std::max(radius + 2 * group_reach(model, sample.positions), outer);
  Layout layout{.patches = choose_patch_grid(sample.cell, height, max_atoms).size,
                .list_radius = radius,
                .rebuild_interval = sample.rebuild_interval,
                .outer_radius = outer,
                .migration_interval = sample.rebuild_interval * (outer > 0 ? 5 : 1)};
  if (sample.interactions.electrostatics == Electrostatics::ewald) {
    layout.meshes[electrostatic_mesh] =
        choose_mesh(sample.cell, choose_splitting(sample.interactions).spacing, sample.interactions.halved_mesh);
    layout.distributed_mesh = sample.distributed_mesh;
  }
  return layout;
}

template <class T>
std::vector<T> on_every_rank(const World& world, std::vector<T> values) {
  values.resize(world.reduce(std::ssize(values), Reduction::max));
  world.broadcast(std::span(values));
  return values;
}

}  // namespace

Trial::Trial(const Sample& sample, const Variant& variant, const World& ranks)
    : world(ranks), model(compile_model(sample.system, {})), cell(sample.cell), layout(choose_layout(sample, model)) {
  const transport_test::ScopedVariable nodes("TESSERA_RANKS_PER_NODE", std::to_string(variant.ranks_per_node));
  const transport_test::ScopedVariable staging("TESSERA_MPI_STAGING", variant.staged ? "1" : "0");
  transport_ = make_transport(world, variant.kind, variant.memory);
  const BackendSetup setup{world, *transport_, model, sample.copies, sample.interactions, sample.integration};
  backend_ = variant.memory == Memory::host ? cpu::make_backend(setup) : gpu::make_backend(setup);
  load(state_of(sample));
}

void Trial::load(const State& atoms) {
  backend_->load(step, layout, cell, cell, [&](int copy, std::span<AtomState> out) {
    std::ranges::copy(std::span(atoms).subspan(copy * out.size(), out.size()), out.begin());
  });
}

State Trial::state() const { return on_every_rank(world, backend_->gather_atoms()); }
std::vector<Double3> Trial::forces() const { return on_every_rank(world, backend_->gather_forces()); }

std::vector<Double3> Trial::positions() const {
  std::vector<Double3> x;
  for (const AtomState& atom : state()) x.push_back(to_nm(cell, atom.position));
  return x;
}

void Trial::warm(double temperature) {
  backend_->constrain_positions();
  backend_->draw_velocities(temperature, 1);
  backend_->constrain_velocities();
  backend_->rebuild();
}

void Trial::run(int steps) {
  while (steps > 0) {
    const int count = std::min(steps, layout.rebuild_interval - static_cast<int>(step % layout.rebuild_interval));
    backend_->advance(count);
    steps -= count;
    step += count;
    if (step % layout.migration_interval == 0) {
      backend_->rebuild();
    } else if (step % layout.rebuild_interval == 0) {
      backend_->prune();
    }
  }
}

State state_of(const Sample& sample) {
  State atoms;
  for (int copy = 0; copy < sample.copies; ++copy) {
    const Double3 shift{sample.cell.ax * copy / sample.copies, 0, 0};
    for (int atom = 0; atom < sample.atoms(); ++atom) {
      atoms.push_back(
          {to_counts(sample.cell, sample.positions[atom] + shift), {}, vec_cast<float>(sample.velocities[atom])});
    }
  }
  return atoms;
}

const World& alone() {
  static const World world;
  return world;
}

::testing::AssertionResult same_state(const State& a, const State& b) {
  const auto [differs, other] = std::ranges::mismatch(a, b, [](const AtomState& x, const AtomState& y) {
    return x.position == y.position && x.velocity == y.velocity;
  });
  if (differs == a.end() && other == b.end()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "atom " << differs - a.begin() << " differs";
}

::testing::AssertionResult same_forces(const Trial& a, const Trial& b) {
  const Evaluation first = a->evaluate(Wanted::energies), second = b->evaluate(Wanted::energies);
  const bool forces_agree = a.forces() == b.forces();
  for (int index = 0; index < term::count; ++index) {
    if (first.energy[index] == second.energy[index]) continue;
    return ::testing::AssertionFailure() << term::names[index] << " differs by "
                                         << first.energy[index] - second.energy[index];
  }
  if (!std::ranges::equal(first.virial.value, second.virial.value)) {
    return ::testing::AssertionFailure() << "the virials differ";
  }
  return forces_agree ? ::testing::AssertionSuccess() : ::testing::AssertionFailure() << "the forces differ";
}

}  // namespace tessera::test
