#include <gtest/gtest.h>

#include <cmath>

#include "core/numeric/units.hpp"
#include "harness.hpp"
#include "tests/support/test_world.hpp"

namespace tessera::mesh_test {
namespace {

constexpr double water_force = 1000;  // RMS of the liquid's total force, in kJ/mol/nm
constexpr double water_energy = 15;   // its Coulomb energy per atom, in kJ/mol

/// Pairs and mesh together, per copy.
Coulomb split_sum(const Sample& sample, int copies, const Interactions& interactions) {
  Coulomb mesh = MeshRun(test_world(), Memory::host, replicated(sample, copies), interactions, false).evaluate();
  const double share = std::pow(copies, -3);
  mesh.energy *= share;
  for (double& component : mesh.virial.value) component *= share;
  return pair_sum(sample, choose_splitting(interactions), interactions.cutoff) += mesh;
}

class WaterAccuracy : public testing::TestWithParam<Double3> {};

TEST_P(WaterAccuracy, MeetsTheToleranceWithANetCharge) {
  if (test_world().size() > 1) GTEST_SKIP() << "other tests show that ranks cannot change a result";
  const Sample water = make_water(cell_from_lengths({1.8, 1.9, 2.05}, GetParam()), 2);
  const Coulomb exact = ewald_sum(water);
  const double energy = water_energy * static_cast<double>(water.charges.size());
  for (const double cutoff : {0.5, 0.7, 0.9, 1.2, 2.5}) {
    for (const double tolerance : {greatest_ewald_tolerance, 7e-4, 2e-4, 5e-5, least_ewald_tolerance}) {
      for (const bool halved : {false, true}) {
        const Interactions interactions{.cutoff = cutoff, .ewald_tolerance = tolerance, .halved_mesh = halved};
        if (halved && !can_halve_mesh(interactions)) continue;
        SCOPED_TRACE(testing::Message() << "cutoff " << cutoff << ", tolerance " << tolerance << ", halved " << halved);
        const int copies = static_cast<int>(std::ceil((halved ? 3 : 2) * cutoff));  // enough to outgrow the least mesh
        const Coulomb sum = split_sum(water, copies, interactions);
        EXPECT_LT(rms_difference(sum.forces, exact.forces), tolerance * water_force);
        EXPECT_NEAR(sum.energy, exact.energy, tolerance * energy);
        for (int k = 0; k < Symmetric<double>::size; ++k) {
          EXPECT_NEAR(sum.virial.value[k], exact.virial.value[k], 2 * tolerance * energy) << "component " << k;
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Cells, WaterAccuracy,
                         testing::Values(Double3{90, 90, 90}, Double3{60, 60, 90}, Double3{109.47, 109.47, 109.47}));

TEST(WaterAccuracyWithStrongIons, CoarserChargeQuantaStillMeetTheLeastTolerance) {
  if (test_world().size() > 1) GTEST_SKIP() << "other tests show that ranks cannot change a result";
  Sample water = make_water(cell_from_lengths({1.8, 1.8, 1.8}, {90, 90, 90}), 1);
  water.charges[water.charges.size() - 3] = 2.1;
  const Coulomb sum = split_sum(water, 2, {.ewald_tolerance = least_ewald_tolerance});
  EXPECT_LT(rms_difference(sum.forces, ewald_sum(water).forces), least_ewald_tolerance * water_force);
}

TEST(Madelung, RockSalt) {
  constexpr double distance = 0.28;
  const Sample pair{{distance * std::sqrt(2), distance * std::sqrt(0.5), distance * std::sqrt(1.5),
                     distance * std::sqrt(0.5), distance / std::sqrt(6), distance * 2 / std::sqrt(3)},
                    {{0, 0, 0}, {distance * std::sqrt(2), distance * std::sqrt(2.0 / 3), distance / std::sqrt(3)}},
                    {1, -1}};
  const Coulomb sum = split_sum(pair, 7, {.ewald_tolerance = least_ewald_tolerance});
  EXPECT_NEAR(sum.energy * distance / units::coulomb, -1.747564595, 1e-5);
  EXPECT_NEAR(sum.virial.trace() / sum.energy, 1, 1e-4);
}

TEST(Madelung, OneIonInItsBackground) {
  constexpr double edge = 2.5, charge = 3;
  const Sample ion{{edge, 0, edge, 0, 0, edge}, {{0.3, 1.1, 2.2}}, {charge}};
  const Coulomb sum = split_sum(ion, 2, {.ewald_tolerance = least_ewald_tolerance});
  const double unit = units::coulomb * charge * charge / (2 * edge);
  EXPECT_NEAR(sum.energy / unit, -2.837297479, 3e-5);
  for (int axis = 0; axis < 3; ++axis) EXPECT_NEAR(sum.virial.value[axis] / unit, -2.837297479 / 3, 1e-4);
}

}  // namespace
}  // namespace tessera::mesh_test
