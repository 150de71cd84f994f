#include "src/engine/ensemble/ladder.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "core/error.hpp"

namespace tessera {
namespace {

std::vector<int> walkers(const Ladder& ladder, int states) {
  std::vector<int> all(states);
  for (int state = 0; state < states; ++state) all[state] = ladder.walker_in(state);
  return all;
}

TEST(Ladder, FreeSwapsCarryEveryWalkerRoundInTwiceAsManyAttemptsAsStates) {
  Ladder ladder(4);
  const std::vector<SwapEnergies> free(4);
  ladder.decide(1, free, 1, 10);
  EXPECT_EQ(walkers(ladder, 4), (std::vector{1, 0, 3, 2}));
  ladder.decide(2, free, 1, 20);
  EXPECT_EQ(walkers(ladder, 4), (std::vector{1, 3, 0, 2}));
  for (int attempt = 3; attempt <= 8; ++attempt) ladder.decide(attempt, free, 1, std::int64_t{10} * attempt);
  EXPECT_EQ(walkers(ladder, 4), (std::vector{0, 1, 2, 3}));
  // Only walker 0 has yet been in the first state twice, with the last between.
  EXPECT_EQ(ladder.round_trips(), (std::vector<std::int64_t>{1, 0, 0, 0}));
  EXPECT_EQ(ladder.acceptance(), (std::vector<double>{1, 1, 1}));

  Ladder restored(4);
  restored.restore(ladder.bytes());
  for (int attempt = 9; attempt <= 16; ++attempt) restored.decide(attempt, free, 1, std::int64_t{10} * attempt);
  EXPECT_EQ(restored.round_trips(), (std::vector<std::int64_t>{2, 1, 1, 1}));
  EXPECT_THROW(Ladder(3).restore(ladder.bytes()), InputError);
}

TEST(Ladder, AcceptsByMetropolisWithANumberForEachPair) {
  constexpr int attempts = 40'000;
  Ladder ladder(4);
  const std::vector<SwapEnergies> energies(4, {.held = 7, .offered = 7.5});
  int both = 0;
  for (int attempt = 1; attempt <= attempts; ++attempt) {
    const std::vector<int> before = walkers(ladder, 4);
    ladder.decide(attempt, energies, 3, attempt);
    both += ladder.walker_in(0) != before[0] && ladder.walker_in(3) != before[3] ? 1 : 0;
  }
  for (const double share : ladder.acceptance()) EXPECT_NEAR(share, std::exp(-1), 0.014);  // four standard errors
  EXPECT_NEAR(2.0 * both / attempts, std::exp(-2), 0.01);
}

TEST(Ladder, TwoStatesTryEveryTimeAndRejectWhatIsNotANumber) {
  Ladder ladder(2);
  ladder.decide(1, std::vector<SwapEnergies>(2, {0, NAN}), 1, 1);
  ladder.decide(2, std::vector<SwapEnergies>(2), 1, 2);
  EXPECT_EQ(ladder.acceptance(), std::vector{0.5});
  EXPECT_EQ(ladder.state_of(0), 1);
}

}  // namespace
}  // namespace tessera
