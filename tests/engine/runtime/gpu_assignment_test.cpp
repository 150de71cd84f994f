#include "src/engine/runtime/gpu_assignment.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <limits>

namespace tessera {
namespace {

using Strings = std::vector<std::string>;
using Ranks = std::vector<VisibleGpus>;

// Two GPUs at each of two sockets.
constexpr const char *a = "0000:18:00.0", *b = "0000:3B:00.0", *c = "0000:86:00.0", *d = "0000:AF:00.0";

Strings taken(const Ranks& ranks) {
  Strings gpus;
  for (const int choice : assign_gpus(ranks)) gpus.push_back(ranks[gpus.size()].at(choice));
  return gpus;
}

Strings remarks(const Ranks& ranks) { return describe_gpu_use(ranks, assign_gpus(ranks)); }

TEST(GpuAssignment, UnboundRanksTakeTheGpusInTurn) {
  EXPECT_EQ(taken(Ranks(6, {d, c, b, a})), (Strings{d, c, b, a, d, c}));
}

TEST(GpuAssignment, BindingToTheClosestUsesAllGpusInAnyOrderOfSockets) {
  const VisibleGpus first = {a, b}, second = {c, d};
  EXPECT_EQ(taken({first, first, second, second}), (Strings{a, b, c, d}));
  EXPECT_EQ(taken({first, second, first, second}), (Strings{a, c, b, d}));
  EXPECT_EQ(remarks({first, second, first, second}), Strings{});
}

TEST(GpuAssignment, ARankWithOneGpuTakesIt) { EXPECT_EQ(taken({{c}, {a}, {d}, {b}}), (Strings{c, a, d, b})); }

TEST(GpuAssignment, EarlierRanksMakeRoomUnderOverlappingMasks) {
  EXPECT_EQ(taken({{a, b}, {b, c}, {c, d}, {a}}), (Strings{b, c, d, a}));
}

TEST(GpuAssignment, SharedAndIdleGpusAreNamed) {
  const VisibleGpus first = {a, b}, second = {c, d};
  EXPECT_EQ(remarks({first, first, first, second}),
            (Strings{"Shared GPUs: 0000:18:00.0 by 2 ranks", "Idle GPUs: 0000:AF:00.0"}));
}

TEST(GpuAssignment, InstancesBehindOneBusIdCountAsGpus) {
  EXPECT_EQ(assign_gpus(Ranks(2, {a, a})), (std::vector{0, 1}));
}

TEST(GpuAssignment, TheHalvesOfASplitWorldKeepApart) {
  const VisibleGpus all = {a, b, c, d};
  EXPECT_EQ(assign_gpus({all, {}, all, {}}), (std::vector{0, 1, 2, 3}));
  EXPECT_EQ(assign_gpus({{}, all, {}, all}), (std::vector{0, 1, 2, 3}));
  EXPECT_EQ(remarks({all, {}, all, {}}), Strings{});
}

/// The sum of the squares of the GPUs' numbers of users, which is least for the most even assignment.
std::ptrdiff_t crowding(const Strings& gpus) {
  std::ptrdiff_t sum = 0;
  for (const std::string& gpu : gpus) sum += std::ranges::count(gpus, gpu);
  return sum;
}

TEST(GpuAssignment, NoOtherIsMoreEvenForAnyMasksOfFourRanksOnThreeGpus) {
  constexpr std::array gpus = {a, b, c};
  for (int masks = 0; masks < 1 << 12; ++masks) {
    Ranks ranks(4);
    for (int bit = 0; bit < 12; ++bit) {
      if ((masks >> bit & 1) != 0) ranks[bit / 3].emplace_back(gpus.at(bit % 3));
    }
    if (std::ranges::any_of(ranks, &VisibleGpus::empty)) continue;
    std::ptrdiff_t least = std::numeric_limits<std::ptrdiff_t>::max();
    for (const auto& first : ranks[0]) {
      for (const auto& second : ranks[1]) {
        for (const auto& third : ranks[2]) {
          for (const auto& fourth : ranks[3]) least = std::min(least, crowding({first, second, third, fourth}));
        }
      }
    }
    ASSERT_EQ(crowding(taken(ranks)), least) << testing::PrintToString(ranks);
  }
}

}  // namespace
}  // namespace tessera
