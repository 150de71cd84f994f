#include <gtest/gtest.h>
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <tuple>

#include "harness.hpp"
#include "tests/support/test_world.hpp"

namespace tessera::mesh_test {
namespace {

Sample random_ions(const Cell& cell, int count) {
  std::mt19937 engine(3);
  const auto uniform = [&] { return 0x1p-32 * static_cast<double>(engine()); };
  Sample sample{cell};
  for (int i = 0; i < count; ++i) {
    sample.positions.push_back(cell({uniform(), uniform(), uniform()}));
    sample.charges.push_back(std::round(6 * uniform() - 3) / 2);
  }
  return sample;
}

/// Ions alone would build up such a potential in a long cell that its rounding hid the forces.
Sample with_counterions(Sample sample) {
  for (std::size_t i = 0, count = sample.charges.size(); i < count; ++i) {
    sample.positions.push_back(sample.positions[i] + (i % 2 == 0 ? 0.1 : -0.1) * Double3{1, 2, 1});
    sample.charges.push_back(-sample.charges[i]);
  }
  return sample;
}

const Sample& skewed_ions() {
  static const Sample sample = random_ions({7.0, 1.5, 8.2, -2.0, 2.5, 6.9}, 2000);
  return sample;
}

void expect_same_bits(const Coulomb& a, const Coulomb& b) {
  EXPECT_TRUE(a.forces == b.forces) << "RMS difference " << rms_difference(a.forces, b.forces);
  EXPECT_EQ(a.energy, b.energy);
  EXPECT_TRUE(std::ranges::equal(a.virial.value, b.virial.value));
}

void expect_equal_but_for_rounding(const Coulomb& a, const Coulomb& b) {
  EXPECT_LT(rms_difference(a.forces, b.forces), 5e-6 * rms_difference(b.forces, std::vector<Double3>(b.forces.size())));
  EXPECT_NEAR(a.energy, b.energy, 1e-6 * std::abs(b.energy));
  for (int k = 0; k < Symmetric<double>::size; ++k) {
    EXPECT_NEAR(a.virial.value[k], b.virial.value[k], 1e-6 * std::abs(b.energy));
  }
}

class Solver : public testing::TestWithParam<std::tuple<Memory, bool>> {
 protected:
  void SetUp() override {
    if (!is_available(memory)) GTEST_SKIP();
  }
  MeshRun start(const Sample& sample, const Interactions& interactions = {}, const World& world = test_world()) const {
    return {world, memory, sample, interactions, distributed};
  }

  const Memory memory = std::get<0>(GetParam());
  const bool distributed = std::get<1>(GetParam());
  const World alone;
};

TEST_P(Solver, GivesALoneRanksBitsWhoeverOwnsThePatches) {
  const int ranks = test_world().size();
  const Ownership layouts[] = {
      [&](const PatchGrid& grid, int patch) { return patch * ranks / grid.count(); },
      [&](const PatchGrid& grid, int patch) {
        return (grid.coordinates(patch).y + 1) % grid.size.y * ranks / grid.size.y;
      },
      [&](const PatchGrid& grid, int patch) {
        return (grid.coordinates(patch).z + 1) % grid.size.z * ranks / grid.size.z;
      },
      [&](const PatchGrid& grid, int patch) {
        return patch == grid.count() - 1 ? 0 : patch == 0 ? 1 % ranks : ranks - 1;
      },
      [&](const PatchGrid& /*grid*/, int patch) { return patch % ranks; },
      [&](const PatchGrid& /*grid*/, int /*patch*/) { return ranks / 2; },
  };
  for (const Interactions& interactions :
       {Interactions{}, Interactions{.halved_mesh = true}, Interactions{.cutoff = 1.2, .ewald_tolerance = 1e-5}}) {
    MeshRun lone = start(skewed_ions(), interactions, alone), run = start(skewed_ions(), interactions);
    for (int atom = 0; atom < 2000; ++atom) {  // out of their patches
      Double3 step{};
      step[atom % 3] = atom % 2 == 0 ? 0.59 : -0.59;
      lone.move(atom, step);
      run.move(atom, step);
    }
    const Coulomb expected = lone.evaluate();
    for (const Ownership& layout : layouts) {
      run.assign(layout);
      expect_same_bits(run.evaluate(), expected);
    }
  }
}

TEST_P(Solver, AgreesWithTheHostsLibraryTransformForEveryRadixAndLongLines) {
  if (memory == Memory::host && !distributed) GTEST_SKIP() << "this is the reference";
  const double spacing = choose_splitting({}).spacing;
  for (const Int3& mesh :
       {Int3{16, 18, 20}, {70, 32, 16}, {18, 42, 128}, {24, 50, 98}, {1080, 16, 16}, {16, 16, 4096}}) {
    const Double3 edges = 0.999 * spacing * vec_cast<double>(mesh);
    const Sample sample = with_counterions(random_ions({edges.x, 0, edges.y, 0, 0, edges.z}, 2000));
    MeshRun run = start(sample);
    EXPECT_EQ(run.window().size, mesh);
    SCOPED_TRACE(testing::Message() << mesh.x << " x " << mesh.y << " x " << mesh.z);
    expect_equal_but_for_rounding(run.evaluate(), MeshRun(alone, Memory::host, sample, {}, false).evaluate());
  }
}

TEST_P(Solver, ForcesDependNeitherOnWhatIsWantedNorOnThreads) {
  MeshRun run = start(skewed_ions());
  const Coulomb all = run.evaluate(Wanted::energies);
  const int threads = omp_get_max_threads();
  omp_set_num_threads(threads == 3 ? 1 : 3);
  expect_same_bits(run.evaluate(Wanted::virial), {all.forces, 0, all.virial});
  omp_set_num_threads(threads);
  expect_same_bits(run.evaluate(Wanted::forces), {all.forces});
}

void expect_response_to_strain(MeshRun run) {
  const Cell cell = skewed_ions().cell;
  const Coulomb before = run.evaluate();
  const auto energy_with = [&](int row, int column, double strain) {
    const auto strained = [&](Double3 edge) {
      edge[row] += strain * edge[column];
      return edge;
    };
    const Double3 a = strained({cell.ax, 0, 0}), b = strained({cell.bx, cell.by, 0}),
                  c = strained({cell.cx, cell.cy, cell.cz});
    run.set_cell({a.x, b.x, b.y, c.x, c.y, c.z});
    return run.evaluate().energy;
  };
  for (int row = 0; row < 3; ++row) {
    for (int column = row; column < 3; ++column) {
      constexpr double strain = 2e-3;
      const double slope = (energy_with(row, column, strain) - energy_with(row, column, -strain)) / (2 * strain);
      EXPECT_NEAR(before.virial(row, column), -slope, 1e-4 * before.energy) << row << ", " << column;
    }
  }
  run.set_cell(cell);
  expect_same_bits(run.evaluate(), before);
}

TEST_P(Solver, VirialIsTheEnergysResponseToStrain) {
  for (const bool halved : {false, true}) expect_response_to_strain(start(skewed_ions(), {.halved_mesh = halved}));
}

TEST_P(Solver, ForcesOfAHalvedMeshAreTheEnergysGradient) {
  MeshRun run = start(random_ions(skewed_ions().cell, 20), {.halved_mesh = true});
  const std::vector<Double3> forces = run.evaluate().forces;
  for (int atom = 0; atom < 9; ++atom) {
    constexpr double distance = 5e-3;  // nm
    Double3 step{};
    step[atom % 3] = distance;
    run.move(atom, step);
    const double ahead = run.evaluate().energy;
    run.move(atom, -2.0 * step);
    const double behind = run.evaluate().energy;
    run.move(atom, step);
    EXPECT_NEAR(forces[atom][atom % 3], (behind - ahead) / (2 * distance), 0.05) << atom;
  }
}

TEST_P(Solver, FlagsAnAtomOutsideTheWindow) {
  if (!distributed || test_world().size() == 1) GTEST_SKIP() << "the window is the whole mesh";
  Sample sample = random_ions({20, 0, 3, 0, 0, 3}, 100);
  sample.positions[0].x = 2;
  sample.charges[0] = 1;
  MeshRun run = start(sample);
  constexpr int layers = 16, margins = 9, stencil = 4;  // 0.7 nm on either side, in whole points
  const int size = run.window().size.x;
  EXPECT_LE(run.window().extent.x,
            divide_up(divide_up(layers, test_world().size()) * size, layers) + margins + stencil);
  run.move(0, {-5, 0, 0});
  const std::vector<Double3> forces = run.evaluate().forces;
  EXPECT_TRUE(std::isnan(forces[0].x));
  EXPECT_EQ(std::ranges::count_if(forces, [](const Double3& force) { return std::isnan(force.x); }), 1);
}

INSTANTIATE_TEST_SUITE_P(Mesh, Solver, testing::Combine(testing::Values(Memory::host, Memory::device), testing::Bool()),
                         [](const auto& instance) {
                           return testing::PrintToString(std::get<0>(instance.param)) +
                                  (std::get<1>(instance.param) ? "_distributed" : "_replicated");
                         });

}  // namespace
}  // namespace tessera::mesh_test
