#include "core/nonbonded/splitting.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "core/error.hpp"
#include "core/nonbonded/bspline.hpp"
#include "core/nonbonded/pair.hpp"

namespace tessera {
namespace {

TEST(Splitting, VanishesAtTheCutoffAndHasAUnitIntegral) {
  for (const double cutoff : {least_cutoff, 0.9, greatest_cutoff}) {
    for (int step = 0; step < 65; ++step) {
      const double tolerance = least_ewald_tolerance * std::pow(1.1, step);
      const std::vector<double> chi = choose_splitting({.cutoff = cutoff, .ewald_tolerance = tolerance}).chi;
      double integral = 0;
      for (std::size_t k = 0; k < chi.size(); ++k) integral += chi[k] / static_cast<double>(2 * k + 1);
      EXPECT_NEAR(integral, 1, 1e-12);
      EXPECT_NEAR(std::accumulate(chi.begin(), chi.end(), 0.0), 0, 1e-12);
      EXPECT_LE(chi.size(), PairParameters::max_degree + 1);
    }
  }
}

TEST(Splitting, TheDefaultUsesTheFastKernelsAtEveryCutoff) {
  for (const double cutoff : {least_cutoff, 0.8, 0.9, 1.2, greatest_cutoff}) {
    const Splitting splitting = choose_splitting({.cutoff = cutoff});
    EXPECT_EQ(splitting.order, 4);
    EXPECT_EQ(make_pair_parameters({.cutoff = cutoff}, splitting.chi).coulomb_form, CoulombForm::cubic);
  }
  EXPECT_EQ(choose_mesh({6.2, 0, 6.2, 0, 0, 6.2}, choose_splitting({}).spacing), (Int3{36, 36, 36}));
}

TEST(Splitting, AHalvedMeshHasUnderAThirdOfThePointsAndTheFastPairs) {
  for (const double cutoff : {0.9, 1.2, greatest_cutoff}) {
    const Splitting halved = choose_splitting({.cutoff = cutoff, .halved_mesh = true});
    EXPECT_TRUE(halved.halved);
    EXPECT_GT(std::pow(halved.spacing / choose_splitting({.cutoff = cutoff}).spacing, 3), 3);
    EXPECT_EQ(make_pair_parameters({.cutoff = cutoff}, halved.chi).coulomb_form, CoulombForm::cubic);
  }
  EXPECT_FALSE(can_halve_mesh({.ewald_tolerance = 1e-4}));
  EXPECT_THROW(choose_splitting({.ewald_tolerance = 1e-4, .halved_mesh = true}), InputError);
}

TEST(Splitting, HalvesTheMeshOfLargeSystemsUnlessTheirPatchesAreWide) {
  const auto pays = [](const Double3& lengths, const Double3& degrees = {90, 90, 90}) {
    const Cell cell = cell_from_lengths(lengths, degrees);
    return pays_to_halve_mesh({}, cell, static_cast<std::int64_t>(100 * cell.volume()));
  };
  EXPECT_FALSE(pays({6.2, 6.2, 6.2}));
  EXPECT_TRUE(pays({10.8, 10.8, 7.7}));
  EXPECT_FALSE(pays({30, 30, 2.4}));
  EXPECT_FALSE(pays({11, 11, 11}, {60, 60, 90}));
  EXPECT_TRUE(pays({40, 40, 40}, {60, 60, 90}));
}

TEST(Splitting, RefusesAToleranceOutOfRange) {
  for (const double tolerance : {0.0, 9e-6, 6e-3, std::nan("")}) {
    EXPECT_THROW(choose_splitting({.ewald_tolerance = tolerance}), InputError);
  }
}

TEST(ChooseMesh, TakesTheNextEvenSizeWithSmallFactors) {
  EXPECT_EQ(choose_mesh({1, 0, 21.5, 0, 0, 128.5}, 1), (Int3{16, 24, 140}));
  EXPECT_EQ(choose_mesh(cell_from_lengths({40, 40, 40}, {60, 60, 90}), 1), (Int3{42, 42, 48}));
}

TEST(ChooseMesh, RefusesWhatCannotBeIndexed) {
  EXPECT_THROW(choose_mesh({1e12, 0, 5, 0, 0, 5}, 0.17), InputError);
  EXPECT_THROW(choose_mesh({200, 0, 200, 0, 0, 200}, 0.17), InputError);
}

/// By its sum of truncated powers.
double cardinal_spline(int order, double x) {
  double sum = 0;
  for (int k = 0; k < x; ++k) {
    sum += std::pow(-1, k) * order * std::pow(x - k, order - 1) / (std::tgamma(k + 1) * std::tgamma(order - k + 1));
  }
  return sum;
}

template <int Order>
void expect_cardinal_spline() {
  for (const float t : {0.0F, 0.1F, 0.5F, 0.77F, 1 - 0x1p-24F}) {
    float weight[Order], slope[Order];
    bspline<Order>(t, weight, slope);
    for (int k = 0; k < Order; ++k) {
      const double x = k + 1.0 - t;
      EXPECT_NEAR(weight[k], cardinal_spline(Order, x), 2e-7);
      EXPECT_NEAR(slope[k], (cardinal_spline(Order, x - 1e-4) - cardinal_spline(Order, x + 1e-4)) / 2e-4, 3e-7);
    }
  }
}

TEST(BSpline, MatchesTheClosedForm) {
  expect_cardinal_spline<4>();
  expect_cardinal_spline<6>();
  expect_cardinal_spline<8>();
}

}  // namespace
}  // namespace tessera
