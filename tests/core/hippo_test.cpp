// HIPPO's radial functions in single precision, against closed forms in extended precision.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <vector>

#include "core/hippo/ladders.hpp"
#include "core/hippo/tables.hpp"

namespace tessera::hippo_test {
namespace {

using namespace hippo;
using Exact = long double;

Exact polynomial(const std::vector<Exact>& coefficients, Exact x) {
  Exact sum = 0;
  for (auto c = coefficients.rbegin(); c != coefficients.rend(); ++c) sum = sum * x + *c;
  return sum;
}

/// The damping of e^-x / r, and that of one smeared charge.
Exact yukawa(int n, Exact x) {
  static const std::array<std::vector<Exact>, 6> rungs = {{{1},
                                                           {1, 1},
                                                           {1, 1, 1.0L / 3},
                                                           {1, 1, 0.4L, 1.0L / 15},
                                                           {1, 1, 3.0L / 7, 2.0L / 21, 1.0L / 105},
                                                           {1, 1, 4.0L / 9, 1.0L / 9, 1.0L / 63, 1.0L / 945}}};
  return polynomial(rungs.at(n), x) * std::exp(-x);
}
Exact smeared(int n, Exact x) {
  return yukawa(n, x) + (n == 0 ? x * std::exp(-x) : x * x * yukawa(n - 1, x) / (2 * n - 1)) / 2;
}

Exact exact_penetration(int n, Exact first, Exact second, Exact r) {
  const Exact a = second * second / (second * second - first * first), b = 1 - a, x = first * r, y = second * r;
  return coulomb_rung(n) *
         (a * a * (smeared(n, x) + 2 * b * yukawa(n, x)) + b * b * (smeared(n, y) + 2 * a * yukawa(n, y)));
}

Exact exact_overlap(int n, Exact a, Exact b, Exact r) {
  const auto over_r = [&](int k, Exact c) { return coulomb_rung(k) * yukawa(k, c * r); };
  const auto plain = [&](Exact c) { return n == 0 ? r * std::exp(-c * r) : c * r * r * over_r(n - 1, c); };
  const Exact gap = a * a - b * b;
  return 8 * std::pow(a * b, 1.5L) / (gap * gap) *
         (a * plain(b) + b * plain(a) + 4 * a * b / gap * (over_r(n, a) - over_r(n, b)));
}

/// Visits ratios of decay rates from 1.0003 to 3, and distances from a bond's to a second neighbour's.
template <class Visitor>
void for_each_pair(Visitor visit) {
  for (int k = 0; k < 40; ++k) {
    const auto ratio = static_cast<float>(1 + 3e-4 * std::pow(1.253, k));
    for (const float r : {0.1F, 0.17F, 0.25F, 0.35F}) visit(ratio, r);
  }
}

TEST(HippoDamping, KeepsItsPrecisionAsTwoRatesApproachEachOther) {
  for_each_pair([](float ratio, float r) {
    const float first = 40, second = first * ratio;
    const auto ladder = mutual_penetration<6>(Rates(first, second), Clouds(first * r), Clouds(second * r), r);
    for (int n = 0; n < 6; ++n) {
      const auto exact = static_cast<double>(exact_penetration(n, first, second, r));
      EXPECT_NEAR(ladder[n], exact, 1e-4 * exact) << "rung " << n << ", ratio " << ratio << ", r " << r;
    }
  });
}

TEST(HippoOverlap, KeepsItsPrecisionAsTwoRatesApproachEachOther) {
  for_each_pair([](float ratio, float r) {
    const float a = 20, b = a * ratio;
    const auto ladder = overlap(a, b, r);
    for (int n = 0; n < 6; ++n) {
      const auto exact = static_cast<double>(exact_overlap(n, a, b, r));
      EXPECT_NEAR(ladder[n], exact, 1e-4 * exact) << "rung " << n << ", ratio " << ratio << ", r " << r;
    }
  });
}

TEST(HippoDamping, EqualRatesGiveTheLimits) {
  const float rate = 45, r = 0.2F, x = rate * r;
  const Clouds clouds(x);
  const auto expected = static_cast<double>(polynomial({1, 11.0L / 16, 3.0L / 16, 1.0L / 48}, x)) * std::exp(-x);
  EXPECT_NEAR(mutual_penetration<6>(Rates(rate, rate), clouds, clouds, r)[0], expected, 2e-6 * expected);
  const double same = r * (1 + x + x * x / 3) * std::exp(-x);
  EXPECT_NEAR(overlap(rate, rate, r)[0], same, 2e-6 * same);
}

TEST(HippoScreen, FollowsTheErrorFunction) {
  for (int k = 0; k < 100; ++k) {
    const float x = 0.05F * static_cast<float>(k);
    EXPECT_NEAR(screened_coulomb<1>(x)[0], std::erfc(double{x}), 3e-7) << x;
  }
}

TEST(HippoExtrapolation, ModesAddUpToTheWeightsOfTheOrders) {
  std::vector<double> coefficients;
  for (const double next : {0.1, -0.2, 0.7, 0.0, 0.4, -0.1, 0.3, 0.2}) {
    coefficients.push_back(next);
    const Extrapolation e = make_extrapolation(coefficients);
    EXPECT_FLOAT_EQ(e.tail[e.orders - 1], next);
    for (int l = 0; l < e.orders - 1; ++l) {
      for (int m = 0; m < e.orders - 1; ++m) {
        double sum = 0;
        for (int k = 0; k < e.orders - 1; ++k) sum += e.sign[k] * e.mode[k][l] * e.mode[k][m];
        EXPECT_NEAR(sum, l + m + 1 < e.orders ? e.tail[l + m + 1] : 0, 1e-6);
      }
    }
  }
}

}  // namespace
}  // namespace tessera::hippo_test
