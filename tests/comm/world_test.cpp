#include <gtest/gtest.h>

#include <limits>
#include <stdexcept>

#include "tests/support/test_world.hpp"

namespace tessera {
namespace {

TEST(World, ReducesSignedValuesAndWrapsSums) {
  const World& world = test_world();
  EXPECT_EQ(world.reduce(world.rank() - 1, Reduction::min), -1);
  EXPECT_EQ(world.reduce(world.rank() - 1, Reduction::max), world.size() - 2);
  using Limits = std::numeric_limits<std::int64_t>;
  EXPECT_EQ(world.reduce(world.is_root() ? Limits::max() : 1, Reduction::sum),
            world.size() == 1 ? Limits::max() : Limits::min() + world.size() - 2);
}

TEST(World, AllToAllTransposes) {
  const World& world = test_world();
  std::vector<std::int64_t> sent, expected;
  for (int other = 0; other < world.size(); ++other) {
    sent.insert(sent.end(), {world.rank(), other});
    expected.insert(expected.end(), {other, world.rank()});
  }
  EXPECT_EQ(world.all_to_all(sent), expected);
}

TEST(World, SharesTextOfUnequalLengths) {
  const World& world = test_world();
  const auto text_of = [](int rank) { return std::string(rank, static_cast<char>('a' + rank)); };
  std::vector<std::string> expected(world.size());
  for (int rank = 0; rank < world.size(); ++rank) expected[rank] = text_of(rank);
  EXPECT_EQ(world.all_gather(text_of(world.rank())), expected);
  std::string text = text_of(world.rank());
  world.broadcast(text, world.size() - 1);
  EXPECT_EQ(text, expected.back());
}

TEST(World, GathersUnequalSizesOnTheRootOnly) {
  const World& world = test_world();
  const auto bytes_of = [](int rank) {
    return std::vector(rank == 1 ? 0 : 70000 + rank, static_cast<std::byte>(rank));
  };
  std::vector<std::vector<std::byte>> expected(world.is_root() ? world.size() : 0);
  for (int rank = 0; rank < std::ssize(expected); ++rank) expected[rank] = bytes_of(rank);
  EXPECT_TRUE(world.gather_bytes(bytes_of(world.rank())) == expected);
}

TEST(World, ExchangesListsWithNeighbours) {
  const World& world = test_world();
  const int next = (world.rank() + 1) % world.size(), previous = (world.rank() + world.size() - 1) % world.size();
  std::vector<std::int64_t> sent(world.size()), received(world.size());
  sent[next] = world.rank() + 1;
  received[previous] = previous + 1;
  EXPECT_EQ(world.exchange_with_neighbours(std::vector(world.rank() + 1, world.rank()), sent, received),
            std::vector(previous + 1, previous));
}

TEST(World, SplitsByColourAndKeepsTheOrderOfRanks) {
  const World& world = test_world();
  const int colour = world.rank() % 2;
  const World half = world.split(colour);
  std::vector<int> members;
  for (int rank = colour; rank < world.size(); rank += 2) members.push_back(rank);
  EXPECT_EQ(half.rank(), world.rank() / 2);
  EXPECT_EQ(half.all_gather(world.rank()), members);
  EXPECT_EQ(half.gather_bytes({}).size(), half.is_root() ? members.size() : 0);
  // The halves make different numbers of calls, so neither may wait for the other.
  for (int round = 0; round < 1 + 3 * colour; ++round) {
    EXPECT_EQ(half.reduce(world.rank(), Reduction::max), members.back());
  }
  EXPECT_EQ(world.reduce(1, Reduction::sum), world.size());
}

TEST(World, PartsKeepTheirPlaceOnTheHostAndOutliveTheirParent) {
  const World& world = test_world();
  const World pair = world.split(0).split(world.rank() / 2);
  EXPECT_EQ(pair.reduce(world.rank(), Reduction::min), world.rank() / 2 * 2);
  EXPECT_EQ(pair.job_rank(), world.rank());
  EXPECT_EQ(pair.local_rank(), world.local_rank());
  EXPECT_EQ(pair.local_size(), world.local_size());
}

TEST(World, AllRanksRefuseOneNegativeColour) {
  EXPECT_THROW(test_world().split(test_world().is_root() ? -1 : 0), std::invalid_argument);
}

}  // namespace
}  // namespace tessera
