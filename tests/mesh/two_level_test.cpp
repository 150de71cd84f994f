#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <string>

#include "harness.hpp"
#include "tests/comm/rig/rig.hpp"
#include "tests/support/test_world.hpp"

namespace tessera::mesh_test {
namespace {

const Interactions halved{.halved_mesh = true};

Sample water_copies(const Double3& degrees, int copies) {
  return replicated(make_water(cell_from_lengths({1.8, 1.8, 1.8}, degrees), 2), copies);
}

class TwoLevels : public testing::TestWithParam<Memory> {
 protected:
  void SetUp() override {
    if (!is_available(GetParam())) GTEST_SKIP();
  }
  const World alone;
};

// Errors are against the same split on a much finer mesh.
TEST_P(TwoLevels, MeetTheToleranceInWaterUpToTheGreatestStrain) {
  if (test_world().size() > 1) GTEST_SKIP() << "another test shows that ranks cannot change a result";
  constexpr double water_force = 1000, water_energy = 15;  // in kJ/mol/nm, and kJ/mol per atom
  for (const Double3& degrees : {Double3{90, 90, 90}, Double3{60, 60, 90}, Double3{109.47, 109.47, 109.47}}) {
    const Sample sample = water_copies(degrees, degrees.x == 90 ? 7 : 6);
    MeshRun two(alone, GetParam(), sample, halved, MeshSharing::two_level);
    MeshRun fine(alone, GetParam(), sample, halved, MeshSharing::replicated, 2.5);
    const double bound = halved.ewald_tolerance * water_energy * static_cast<double>(sample.charges.size());
    for (const double strain : {greatest_two_level_strain, -greatest_two_level_strain}) {
      SCOPED_TRACE(testing::Message() << "alpha " << degrees.x << ", strain " << strain);
      Cell cell = sample.cell.scaled<double>(1 + strain);
      cell.cx += strain * cell.cz;
      for (MeshRun* run : {&two, &fine}) run->set_cell(cell);
      const Coulomb found = two.evaluate(), expected = fine.evaluate();
      EXPECT_LT(rms_difference(found.forces, expected.forces), halved.ewald_tolerance * water_force);
      EXPECT_NEAR(found.energy, expected.energy, bound);
      for (int k = 0; k < Symmetric<double>::size; ++k) {
        EXPECT_NEAR(found.virial.value[k], expected.virial.value[k], bound) << "component " << k;
      }
    }
  }
}

TEST_P(TwoLevels, AreAsAccurateAsOneWhereThereAreLongWaves) {
  if (test_world().size() > 1) GTEST_SKIP() << "another test shows that ranks cannot change a result";
  constexpr int copies = 7;
  Sample sample = water_copies({90, 90, 90}, copies);
  const std::size_t of_a_copy = sample.charges.size() / (std::size_t{copies} * copies * copies);
  std::mt19937 engine(5);
  double sign = 1;
  for (std::size_t atom = 0; atom < sample.charges.size(); ++atom) {
    if (atom % of_a_copy == 0) sign = engine() % 2 == 0 ? 1 : -1;
    sample.charges[atom] *= sign;
  }
  const auto forces = [&](MeshSharing sharing, double refinement) {
    return MeshRun(alone, GetParam(), sample, halved, sharing, refinement).evaluate(Wanted::forces).forces;
  };
  const std::vector<Double3> expected = forces(MeshSharing::replicated, 2.5);
  EXPECT_LT(rms_difference(forces(MeshSharing::two_level, 1), expected),
            1.05 * rms_difference(forces(MeshSharing::replicated, 1), expected));
}

TEST_P(TwoLevels, GiveALoneRanksBitsWhoeverOwnsThePatchesAndHoweverRanksFormNodes) {
  const Sample ions = random_ions({13.0, 1.5, 17.2, -2.0, 2.5, 6.9}, 3000);
  const auto stray = [](MeshRun& run) {
    for (int atom = 0; atom < 3000; ++atom) {
      Double3 step{};
      step[atom % 3] = atom % 2 == 0 ? 0.5 : -0.5;
      run.move(atom, step);
    }
  };
  MeshRun lone(alone, GetParam(), ions, halved, MeshSharing::two_level);
  stray(lone);
  const Coulomb expected = lone.evaluate();
  expect_same_bits(lone.evaluate(Wanted::virial), {expected.forces, 0, expected.virial});
  expect_same_bits(lone.evaluate(Wanted::forces), {expected.forces});

  const int ranks = test_world().size();
  for (int per_node = 2; per_node <= ranks; ++per_node) {
    const transport_test::ScopedVariable nodes("TESSERA_RANKS_PER_NODE", std::to_string(per_node));
    MeshRun run(test_world(), GetParam(), ions, halved, MeshSharing::two_level);
    stray(run);
    for (const Ownership& layout : odd_layouts(ranks)) {
      run.assign(layout);
      expect_same_bits(run.evaluate(), expected);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Mesh, TwoLevels, testing::Values(Memory::host, Memory::device),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace tessera::mesh_test
