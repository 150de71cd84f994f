#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <numeric>
#include <random>
#include <thread>

#include "core/error.hpp"
#include "tests/comm/rig/rig.hpp"
#include "tests/support/test_world.hpp"

namespace tessera::transport_test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class EveryTransport : public testing::TestWithParam<Variant> {
 protected:
  void SetUp() override {
    if (!is_available(GetParam().memory)) GTEST_SKIP() << "no GPU";
    try {
      rigs.try_emplace(GetParam().name, GetParam());
    } catch (const InputError& error) {
      const std::string cause = error.what();
      if (cause.find("has no NCCL") == std::string::npos && cause.find("cannot load NCCL") == std::string::npos) throw;
      GTEST_SKIP() << cause;
    }
  }
  static void TearDownTestSuite() { rigs.clear(); }

  static Rig& rig() { return rigs.at(GetParam().name); }
  /// Ranks that share a GPU take milliseconds over each round.
  static int rounds(int on_host) { return GetParam().memory == Memory::host ? on_host : on_host / 5; }
  bool shares_node_with(int rank) const {
    if (GetParam().kind == TransportKind::mpi || GetParam().kind == TransportKind::nccl) return rank == self;
    return rank / GetParam().ranks_per_node == self / GetParam().ranks_per_node;
  }

  const World& world = test_world();
  const int self = world.rank(), ranks = world.size();

 private:
  static inline std::map<std::string, Rig> rigs;  // kept, since NCCL is slow to start
};

/// A third of the messages are empty.
CheckedChannel::Words random_words(unsigned seed, int most) {
  return [=](int from, int to) {
    std::mt19937 random(seed * 10000 + from * 100 + to);
    return random() % 3 == 0 ? 0 : static_cast<int>(random() % most) + 1;
  };
}

TEST_P(EveryTransport, ChannelFollowsPlansThatGrowShrinkAndEmpty) {
  CheckedChannel channel(rig());
  unsigned seed = 0;
  for (const int most : {3, 100, 0, 100, 20000, 5, 300000, 1000}) {
    channel.plan(most == 0 ? [](int, int) { return 0; } : random_words(++seed, most));
    for (unsigned round = 0; round < 2 + seed % 2; ++round) {
      channel.start();
      channel.finish();
    }
    EXPECT_EQ(channel.wrong_words(), 0) << "up to " << most << " words";
  }
}

TEST_P(EveryTransport, SenderThatHearsNothingDoesNotOverwriteUnreadRounds) {
  CheckedChannel channel(rig());
  channel.plan([](int from, int to) { return from == 0 && to != 0 ? 5001 : 0; });
  for (int round = 0; round < rounds(50); ++round) {
    channel.start();
    if (self != 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));  // lets the sender run ahead
    channel.finish();
  }
  EXPECT_EQ(channel.wrong_words(), 0);
}

TEST_P(EveryTransport, TwoChannelsAndASumInterleave) {
  CheckedChannel halo(rig(), 0), mesh(rig(), 1);
  Scorer sums(rig(), 1);
  constexpr int count = 777;
  const comm::Block block = rig().space->allocate(count * sizeof(std::int32_t));
  auto* values = reinterpret_cast<std::int32_t*>(block.get());
  halo.plan(random_words(21, 3000));
  mesh.plan([](int from, int to) { return 1000 + 7 * from + to; });
  for (int round = 0; round < rounds(30); ++round) {
    halo.start();
    mesh.start();
    sums.run(NextRound{sums.score()}, 1);
    sums.run(Fill{values, self, sums.score()}, count);
    rig().transport->sum({values, count}, sums.stream());
    sums.compare(values, count, 0, ranks, 0);
    (round % 2 == 0 ? halo : mesh).finish();
    (round % 2 == 0 ? mesh : halo).finish();
  }
  EXPECT_EQ(halo.wrong_words(), 0);
  EXPECT_EQ(mesh.wrong_words(), 0);
  EXPECT_EQ(sums.wrong_words(), 0);
}

TEST_P(EveryTransport, AnOddNumberOfRecordedRoundsReplays) {
  CheckedChannel channel(rig());
  constexpr int count = 1001;
  const comm::Block block = rig().space->allocate(count * sizeof(std::int32_t));
  auto* values = reinterpret_cast<std::int32_t*>(block.get());
  for (const int words : {500, 9000}) {
    channel.plan([=](int from, int to) { return words + from + 3 * to; });
    channel.repeat(3, [&] {
      channel.round();
      channel.run(Fill{values, self, channel.score()}, count);
      rig().transport->sum({values, count}, channel.stream());
      channel.compare(values, count, 0, ranks, 0);
    });
    channel.round();
    EXPECT_EQ(channel.wrong_words(), 0);
  }
}

TEST_P(EveryTransport, SumsWrapAtEveryLengthAndTouchNothingElse) {
  Scorer scorer(rig(), 0);
  // Empty, direct, in shares, and in pieces with a short last one.
  constexpr int longest = (1 << 21) + 33;
  const comm::Block block = rig().space->allocate((longest + 2) * sizeof(std::int32_t));
  auto* values = reinterpret_cast<std::int32_t*>(block.get());
  for (const int count : {0, 1, 1000, 70001, longest, 5}) {
    scorer.run(NextRound{scorer.score()}, 1);
    scorer.run(Fill{values, self, scorer.score()}, 1);
    scorer.run(Fill{values + 1, self, scorer.score()}, count);
    scorer.run(Fill{values + 1 + count, self, scorer.score()}, 1);
    rig().transport->sum({values + 1, static_cast<std::size_t>(count)}, scorer.stream());
    scorer.compare(values, 1, self, self + 1, 0);
    scorer.compare(values + 1, count, 0, ranks, 0);
    scorer.compare(values + 1 + count, 1, self, self + 1, 0);
    EXPECT_EQ(scorer.wrong_words(), 0) << count << " values";
  }
}

TEST_P(EveryTransport, PeersClaimDistinctSlotsInWindowsThatGrow) {
  const std::unique_ptr<Window> window = rig().transport->make_window();
  Stream stream = rig().runner->stream(0);
  const bool has_atomics = rig().transport->describe().find("no atomics") == std::string::npos;
  for (const int each : {10, 4000, 50, 200000}) {
    window->reserve((1 + std::size_t{1} * each * ranks) * sizeof(std::int32_t));
    const std::int32_t zero = 0;
    rig().space->upload(window->of(self), std::as_bytes(std::span(&zero, 1)));
    world.barrier();
    std::vector<std::int32_t> expected;
    for (int other = 0; other < ranks; ++other) {
      EXPECT_EQ(window->of(other) != nullptr, has_atomics ? shares_node_with(other) : other == self);
      if (window->of(other) == nullptr) continue;
      rig().runner->run(Claim{reinterpret_cast<std::int32_t*>(window->of(other)), self * each}, each, stream);
      expected.resize(expected.size() + each);
      std::iota(expected.end() - each, expected.end(), other * each);
    }
    rig().transport->wait(stream);
    world.barrier();
    std::vector<std::int32_t> found = rig().download(window->of(self), 1 + expected.size(), stream);
    EXPECT_EQ(found.front(), std::ssize(expected));
    found.erase(found.begin());
    std::ranges::sort(found);
    EXPECT_TRUE(found == expected) << each << " items from each";
  }
}

TEST_P(EveryTransport, WindowKeepsItsContentsWhenAnotherRanksGrows) {
  const std::unique_ptr<Window> window = rig().transport->make_window();
  const auto write_rank = [&] { rig().space->upload(window->of(self), std::as_bytes(std::span(&self, 1))); };
  window->reserve(1000);
  write_rank();
  const std::byte* before = window->of(self);
  window->reserve(self == 1 ? 5000000 : 500);
  if (self == 1) write_rank();
  EXPECT_TRUE(self == 1 || window->of(self) == before);
  world.barrier();
  for (int other = 0; other < ranks; ++other) {
    if (window->of(other) == nullptr) continue;
    EXPECT_EQ(rig().download(window->of(other), 1, rig().runner->stream(0)).front(), other);
  }
}

TEST_P(EveryTransport, TrafficCountsOnlyMessagesToOthers) {
  CheckedChannel channel(rig());
  channel.plan([](int from, int to) { return to == from || to == from + 1 ? 25 : 0; });
  const Traffic before = rig().transport->traffic();
  channel.round();
  channel.round();
  EXPECT_EQ(channel.wrong_words(), 0);
  const int messages = self + 1 < ranks ? 2 : 0;
  EXPECT_EQ(rig().transport->traffic().messages - before.messages, messages);
  EXPECT_EQ(rig().transport->traffic().bytes - before.bytes, 100 * messages);
}

TEST_P(EveryTransport, HalvesOfASplitWorldExchangeAndSumAtOnce) {
  const int colour = self % 2;
  const World half = world.split(colour);
  Rig own(GetParam(), half);
  CheckedChannel within(own), across(rig(), 1);
  constexpr int count = 501;
  const comm::Block block = own.space->allocate(count * sizeof(std::int32_t));
  auto* values = reinterpret_cast<std::int32_t*>(block.get());
  within.plan([=](int from, int to) { return 100 + 900 * colour + 7 * from + to; });
  across.plan(random_words(5, 2000));
  for (int round = 0; round < rounds(10); ++round) {
    for (int again = 0; again <= colour; ++again) {
      within.round();
      within.run(Fill{values, half.rank(), within.score()}, count);
      own.transport->sum({values, count}, within.stream());
      within.compare(values, count, 0, half.size(), 0);
    }
    EXPECT_EQ(within.wrong_words(), 0);
    across.round();
    EXPECT_EQ(across.wrong_words(), 0);
  }
}

TEST_P(EveryTransport, TwoTransportsOfOneWorldKeepTheirMessagesApart) {
  Rig second(GetParam());
  CheckedChannel one(rig(), 0), other(second, 1);
  one.plan([](int, int) { return 300; });
  other.plan([](int, int) { return 300; });
  // NCCL needs the same order of calls on all ranks, even between communicators.
  const bool swaps = self % 2 == 1 && GetParam().memory == Memory::host;
  for (int round = 0; round < rounds(10); ++round) {
    (swaps ? other : one).start();
    (swaps ? one : other).start();
    one.finish();
    other.finish();
  }
  EXPECT_EQ(one.wrong_words(), 0);
  EXPECT_EQ(other.wrong_words(), 0);
}

TEST_P(EveryTransport, SaysWhatItUses) {
  std::string expected = "mpi";
  if (GetParam().kind == TransportKind::nccl) expected = "nccl";
  if (ranks > 1 && shares_node_with(self ^ 1) && (self ^ 1) < ranks) expected = "p2p";
  if (GetParam().kind == TransportKind::p2p) expected = "p2p";
  if (GetParam().kind == TransportKind::automatic && GetParam().memory == Memory::device && ranks > 2)
    expected = "nccl";
  EXPECT_THAT(rig().transport->describe(), HasSubstr(ranks == 1 ? "one rank" : expected));
  if (world.is_root()) std::printf("             %s\n", rig().transport->describe().c_str());
}

INSTANTIATE_TEST_SUITE_P(, EveryTransport, testing::ValuesIn(variants()), testing::PrintToStringParamName());

void make_on_host(TransportKind kind) { make_transport(test_world(), kind, Memory::host); }

TEST(Transport, RefusesNcclForHostMemory) {
  EXPECT_THAT([] { make_on_host(TransportKind::nccl); }, ThrowsMessage<InputError>(HasSubstr("cuda back end")));
}

TEST(Transport, RefusesP2pBetweenNodes) {
  if (test_world().size() == 1) GTEST_SKIP() << "one rank";
  const ScopedVariable nodes("TESSERA_RANKS_PER_NODE", "1");
  EXPECT_THAT([] { make_on_host(TransportKind::p2p); }, ThrowsMessage<InputError>(HasSubstr("several nodes")));
}

TEST(Transport, NamesAVariableThatIsNoCount) {
  if (test_world().size() == 1) GTEST_SKIP() << "one rank";
  for (const char* value : {"0", "two", "2x", "99999999999"}) {
    const ScopedVariable nodes("TESSERA_RANKS_PER_NODE", value);
    EXPECT_THAT([] { make_on_host(TransportKind::automatic); },
                ThrowsMessage<InputError>(HasSubstr("TESSERA_RANKS_PER_NODE")));
  }
}

}  // namespace
}  // namespace tessera::transport_test
