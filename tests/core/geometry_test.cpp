// What follows from a model and its positions: whole molecules, reach, dispersion and the list plan.
#include <gtest/gtest.h>

#include <numbers>

#include "core/bonded/forms/angle.hpp"
#include "core/bonded/forms/bond.hpp"
#include "core/error.hpp"
#include "core/model/list_buffer.hpp"
#include "tests/core/systems.hpp"

namespace tessera::core_test {
namespace {

using std::numbers::pi;

Cell cube(double edge) { return {edge, 0, edge, 0, 0, edge}; }

TEST(WholeMolecules, ALongChainIsRejoinedFromDistantImages) {
  Dice dice;
  for (const Cell& cell : {cube(2), cell_from_lengths({2, 2, 2}, {109.47, 109.47, 109.47}), Cell{2, 7, 2, -5, 9, 2}}) {
    System system = empty_system();
    std::vector<Double3> whole, scattered;
    for (int atom = 0; atom < 300; ++atom) {
      add_carbon(system, 0);
      whole.push_back(atom == 0 ? Double3{40, -70, 9} : whole.back() + Double3{0.05, 0, 0} + 0.15 * dice.direction());
      scattered.push_back(whole.back() + cell(vec_cast<double>(vec_cast<int>(dice.in_cube(atom == 0 ? 0 : 50)))));
      if (atom > 0) system.terms.of<Bond>().push_back({{atom, atom - 1}, 1, 0.15});
      if (atom > 1) system.constraints.push_back({{atom - 2, atom}, 0.25});
    }
    EXPECT_TRUE(make_molecules_whole(system, cell, scattered));
    for (int atom = 0; atom < 300; ++atom) ASSERT_LT(norm(scattered[atom] - whole[atom]), 1e-10);
  }
}

TEST(WholeMolecules, WaterWithoutBondsIsJoinedWithItsSite) {
  System system = empty_system();
  add_water(system);
  system.terms.of<Bond>().clear();
  system.sites = {{add_atom(system, "M", 0), {0, 1, 2}, {}}};
  std::vector<Double3> x = {{0, 0, 0}, {1.9, 0, 0}, {0, 2.1, 0}, {0, 0, -4}};
  EXPECT_TRUE(make_molecules_whole(system, cube(2), x));
  for (const Double3& position : x) EXPECT_LT(norm(position), 0.11);
}

TEST(WholeMolecules, AnEndlessMoleculeIsReportedAndKeepsItsGroupsWhole) {
  for (int constrained = 0; constrained < 8; ++constrained) {
    System system = empty_system();
    std::vector<Double3> x;
    for (int atom = 0; atom < 8; ++atom) {
      add_carbon(system, 0);
      x.push_back({0.25 * atom, 0, 0});
      system.terms.of<Bond>().push_back({{atom, (atom + 1) % 8}, 1, 0.25});
    }
    system.constraints = {{system.terms.of<Bond>()[constrained].atoms, 0.25}};
    EXPECT_FALSE(make_molecules_whole(system, cube(2), x));
    EXPECT_NEAR(norm(x[constrained] - x[(constrained + 1) % 8]), 0.25, 1e-12);
  }
}

TEST(GroupReach, UsesConstrainedLengthsAndPlacedSites) {
  System system = empty_system();
  add_carbon(system, 3);
  std::vector<Double3> x = {{0, 0, 0}, {0.1, 0.1, 0.1}, {0.2, -0.2, -0.2}, {-0.01, 0.01, -0.01}};
  // The mean lies a quarter of an arm from the carbon, at an angle to each arm whose cosine is 1/3.
  EXPECT_NEAR(group_reach(compile_model(system, {}), x), 0.109 * std::sqrt(1 + 1.0 / 16 - 1.0 / 6), 1e-7);

  system = empty_system();
  add_carbon(system, 1);
  system.sites = {{add_atom(system, "LP", 0), {0, 1, -1}, {SiteKind::fixed_distance, {1, 0, -0.2}}}};
  x = {{1, 1, 1}, {1, 1, 1.3}, {9, 9, 9}};
  EXPECT_NEAR(group_reach(compile_model(system, {}), x), 0.2 - (0.2 - 0.109) / 3, 1e-7);
}

TEST(Dispersion, AveragesOverPairsWithSelfPairsAndReplicas) {
  System system = empty_system();
  add_water(system);
  const Model model = compile_model(system, {});
  const auto [c6, c12] = system.lj[0];
  Interactions interactions{.cutoff = 1.2, .switch_distance = 1};
  EXPECT_EQ(dispersion_coefficient(model, 1, interactions), 0);
  interactions.dispersion_correction = true;
  const double tail = c12 / (9 * std::pow(1.2, 9)) - c6 / (3 * std::pow(1.2, 3));
  EXPECT_NEAR(dispersion_coefficient(model, 1, interactions), 2 * pi * 9 * tail / 6, 1e-15);
  EXPECT_NEAR(dispersion_coefficient(model, 2, interactions), 2 * pi * 36 * tail * 3 / 21, 1e-15);

  // By parts, the two integrals are the mean of the tail from r under the weight -dS/dx = 30 x^2 (1 - x)^2.
  double switched = 0;
  for (int k = 0; k < 1000; ++k) {
    const double x = (k + 0.5) / 1000, r = 1 + 0.2 * x;
    switched += 0.03 * std::pow(x * (1 - x), 2) * (c12 / (9 * std::pow(r, 9)) - c6 / (3 * std::pow(r, 3)));
  }
  interactions.lj_modifier = LjModifier::potential_switch;
  EXPECT_NEAR(dispersion_coefficient(model, 1, interactions), 2 * pi * 9 * switched / 6, 1e-13);
  interactions.lj_modifier = LjModifier::force_switch;
  EXPECT_THROW(dispersion_coefficient(model, 1, interactions), InputError);
}

class ListPlanning : public ::testing::Test {
 protected:
  static constexpr double edge = 3.1;

  ListPlanning() {
    Dice dice;
    for (int k = 0; k < 1000; ++k) {
      add_water(system_);
      const Double3 oxygen = edge / 10 * vec_cast<double>(Int3{k % 10, k / 10 % 10, k / 100});
      x_.insert(x_.end(), {oxygen, oxygen + water_oh * dice.direction(), oxygen + water_oh * dice.direction()});
    }
  }

  ListPlan plan(double dt, double temperature = 300, std::optional<int> interval = {}) const {
    return choose_list_plan(compile_model(system_, settings_), x_, cell_, interactions_, dt, temperature, interval);
  }

  ListPlan outer_plan(double dt, double temperature = 300, std::optional<int> interval = {}) const {
    return choose_outer_plan(compile_model(system_, settings_), x_, cell_, interactions_, dt, temperature,
                             plan(dt, temperature), interval);
  }

  System system_ = empty_system();
  std::vector<Double3> x_;
  Cell cell_ = cube(edge);
  ConstraintSettings settings_;
  Interactions interactions_;
};

TEST_F(ListPlanning, AListLivesAboutTwentyFemtoseconds) {
  EXPECT_EQ(plan(0.0005).interval, 50);
  EXPECT_EQ(plan(0.001).interval, 20);
  EXPECT_EQ(plan(0.002).interval, 10);
  EXPECT_EQ(plan(0.004).interval, 5);
  EXPECT_EQ(plan(0.002, 300, 5).interval, 5);
  EXPECT_THROW(plan(0.002, 300, 30), InputError);
  EXPECT_THROW(plan(0.002, 300, 0), InputError);
}

TEST_F(ListPlanning, OuterListsLiveUpToAHundredFemtoseconds) {
  EXPECT_EQ(outer_plan(0.002).interval, 50);
  EXPECT_EQ(outer_plan(0.004).interval, 25);
  EXPECT_LT(outer_plan(0.002, 1000).interval, 50);
  EXPECT_EQ(outer_plan(0.002, 300, 10).radius, plan(0.002).radius);
  EXPECT_GT(outer_plan(0.002, 300, 100).radius, outer_plan(0.002).radius);
  EXPECT_THROW(outer_plan(0.002, 300, 25), InputError);
}

TEST_F(ListPlanning, AGasHasOuterListsOnlyOnRequest) {
  for (Double3& position : x_) position = 5.0 * position;
  cell_ = cube(5 * edge);
  EXPECT_EQ(outer_plan(0.002).interval, plan(0.002).interval);
  EXPECT_EQ(outer_plan(0.002, 300, 50).interval, 50);
}

TEST_F(ListPlanning, OuterListsCoverTheMotionOfAtomsWhoseForcesCancel) {
  const double usual = outer_plan(0.002).radius;
  std::ranges::fill(system_.lj, system_.lj.back());
  for (auto& atom : system_.atoms) atom.charge = 0;
  EXPECT_NEAR(outer_plan(0.002).radius, usual, 0.02);
  EXPECT_GT(usual, plan(0.002).radius + 0.15);
}

TEST_F(ListPlanning, TheBufferGrowsWithAgeHeatAndAForceJump) {
  const double usual = plan(0.002).radius;
  EXPECT_LT(plan(0.002, 300, 5).radius, usual);
  EXPECT_GT(plan(0.002, 300, 20).radius, usual);
  EXPECT_GT(plan(0.002, 400).radius, usual);
  EXPECT_NEAR(plan(0.002, 0).radius, 0.92, 1e-12);
  interactions_.electrostatics = Electrostatics::reaction_field;
  EXPECT_GT(plan(0.002).radius, usual);
  interactions_.electrostatics = Electrostatics::direct;
  EXPECT_EQ(plan(0.002).radius, 0.9);
}

TEST_F(ListPlanning, EmptySpaceAndFlexibleBondsChangeLittle) {
  const double usual = plan(0.002).radius;
  cell_ = cube(40);
  EXPECT_NEAR(plan(0.002).radius, usual, 0.005);
  settings_ = {false, false};
  system_.terms.of<Angle>().clear();
  EXPECT_NEAR(plan(0.002).radius, usual, 0.005);
}

TEST_F(ListPlanning, ALayerOfWaterNeedsMoreBufferThanTheSameWaterDispersed) {
  const double pure = plan(0.002).radius;
  // Slabs as dense as the water, whose atoms add to the count and to nothing else.
  for (int slab = 1; slab <= 3; ++slab) {
    for (int atom = 0; atom < 3000; ++atom) {
      add_atom(system_, "X", 12);
      x_.push_back(x_[atom] + Double3{0, 0, slab * edge});
    }
  }
  cell_ = {edge, 0, edge, 0, 0, 4 * edge};
  // The same missed energy is spread over four times the atoms. Mixing the two evenly would make it sixteen.
  const double layered = plan(0.002).radius;
  for (int atom = 0; atom < 12000; ++atom) x_[atom].z += atom / 3 % 4 * edge;
  EXPECT_GT(layered, plan(0.002).radius);
  EXPECT_LT(layered, pure);
}

TEST_F(ListPlanning, HydrogensThatAnglesHoldWidenTheBuffer) {
  const double rigid = plan(0.002).radius;
  settings_ = {false, false};
  EXPECT_GT(plan(0.002).radius, rigid + 0.02);
}

TEST_F(ListPlanning, TheRadiusOfASimpleFluidMeetsTheClosedForm) {
  // For a force F at the cutoff, the missed energy per atom is 0.2 * 2 pi rc^2 rho F s^2 ((z^2 + 1) Q - z phi) / 2,
  // where s^2 is the variance of the pair's approach and z the buffer over s.
  system_ = empty_system();
  for (int k = 0; k < 1000; ++k) {
    add_atom(system_, "Ar", 40, 0, 0);
    x_[k] = x_[3 * k];
  }
  x_.resize(1000);
  // A list of 20 steps is built for positions 13 fs ahead, and last acts after 39 fs.
  const double s = (0.039 - 0.013) * std::sqrt(2 * 2.4943 / 40), force = 6 * system_.lj[0].c6 / std::pow(0.9, 7);
  const auto drift = [&](double radius) {
    const double z = (radius - 0.9) / s;
    const double moment = (z * z + 1) * std::erfc(z / std::sqrt(2)) / 2 - z * std::exp(-z * z / 2) / std::sqrt(2 * pi);
    return 0.2 * pi * 0.81 * 1000 / std::pow(edge, 3) * force * s * s * moment / 40e-6;
  };
  const double radius = plan(0.002, 300, 20).radius;
  EXPECT_LT(drift(radius), list_drift_tolerance);
  EXPECT_GT(drift(radius - 0.005), list_drift_tolerance);
}

}  // namespace
}  // namespace tessera::core_test
