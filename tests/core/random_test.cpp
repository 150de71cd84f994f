#include "core/numeric/random.hpp"

#include <gtest/gtest.h>

#include <set>

namespace tessera {
namespace {

TEST(Random, EveryPartOfTheKeyMatters) {
  constexpr std::int64_t high = std::int64_t{1} << 32;
  std::set<std::uint32_t> seen;
  for (const std::int64_t seed : {std::int64_t{0}, std::int64_t{1}, high}) {
    for (const std::int64_t step : {std::int64_t{0}, std::int64_t{1}, high}) {
      for (const Purpose purpose : {Purpose::langevin, Purpose::initial_velocity}) {
        for (const std::uint32_t index : {0U, 1U}) seen.insert(random_words(seed, purpose, step, index).word[0]);
      }
    }
  }
  EXPECT_EQ(seen.size(), 36);
}

TEST(Random, ExtremeWordsGiveFiniteVariates) {
  for (const std::uint32_t word : {0U, 0x80000000U, 0xFFFFFFFFU}) {
    EXPECT_GT(uniform<float>(word), 0);
    EXPECT_LE(uniform<float>(word), 1);
    EXPECT_LT(norm(normal3({{word, word, word, word}})), 10);
  }
}

TEST(Random, NormalVariatesHaveTheirMomentsAndAreIndependent) {
  constexpr int draws = 200'000;
  for (int axis = 0; axis < 3; ++axis) {
    double moments[5] = {}, product = 0, square_product = 0, with_next_step = 0;
    for (int index = 0; index < draws; ++index) {
      const Float3 now = normal3(random_words(7, Purpose::langevin, 0, index));
      const double x = now[axis], y = now[(axis + 1) % 3];
      for (double power = 1; double& moment : moments) moment += power / draws, power *= x;
      product += x * y / draws;
      square_product += x * x * y * y / draws;
      with_next_step += x * normal3(random_words(7, Purpose::langevin, 1, index))[axis] / draws;
    }
    const auto four_errors = [](double variance) { return 4 * std::sqrt(variance / draws); };
    EXPECT_NEAR(moments[1], 0, four_errors(1));
    EXPECT_NEAR(moments[2], 1, four_errors(2));
    EXPECT_NEAR(moments[3], 0, four_errors(15));
    EXPECT_NEAR(moments[4], 3, four_errors(96));
    EXPECT_NEAR(product, 0, four_errors(1));
    EXPECT_NEAR(square_product, 1, four_errors(8));
    EXPECT_NEAR(with_next_step, 0, four_errors(1));
  }
}

}  // namespace
}  // namespace tessera
