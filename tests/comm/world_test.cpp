#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <ranges>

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

TEST(World, MovesMoreThanTwoGibibytes) {
  if (std::getenv("TESSERA_LARGE_TESTS") == nullptr) GTEST_SKIP() << "needs 2 GiB a rank: set TESSERA_LARGE_TESTS";
  const World& world = test_world();
  const int last = world.size() - 1;
  std::vector<std::uint32_t> words((std::size_t{1} << 29) + 5);
  if (world.rank() == last) std::iota(words.begin(), words.end(), 0U);
  world.broadcast(std::span(words), last);
  EXPECT_TRUE(std::ranges::equal(words, std::views::iota(std::size_t{0}, words.size())));
  const auto bytes = std::as_bytes(std::span(words));
  const auto gathered = world.gather_bytes(bytes.first(world.rank() == last ? bytes.size() : 0));
  EXPECT_TRUE(!world.is_root() || std::ranges::equal(gathered[last], bytes));
}

}  // namespace
}  // namespace tessera
