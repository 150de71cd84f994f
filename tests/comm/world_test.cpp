#include <gtest/gtest.h>

#include <limits>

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

}  // namespace
}  // namespace tessera
