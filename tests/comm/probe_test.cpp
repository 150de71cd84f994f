// Faults that the start-up probes must find. Each strikes the last rank alone.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "comm/probe/links.hpp"
#include "core/error.hpp"
#include "tests/comm/rig/faulty_hardware.hpp"
#include "tests/comm/rig/rig.hpp"

namespace tessera::transport_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;
using enum TransportKind;

class Probe : public testing::Test {
 protected:
  void SetUp() override {
    if (world.size() == 1) GTEST_SKIP() << "one rank";
  }

  /// What `auto` says that it uses. That must add up correctly.
  std::string automatic_choice() const {
    const auto transport = make_faulty_transport(world, automatic, own);
    std::int32_t value = world.rank();
    transport->sum({&value, 1}, nullptr);
    transport->wait(nullptr);
    EXPECT_EQ(value, world.size() * (world.size() - 1) / 2);
    return transport->describe();
  }
  void expect_refusal(TransportKind kind, const std::string& reason) const {
    EXPECT_THAT([&] { make_faulty_transport(world, kind, own); }, ThrowsMessage<InputError>(HasSubstr(reason)));
  }
  void expect_no_p2p(const std::string& reason) const {
    EXPECT_THAT(automatic_choice(), AllOf(StartsWith("stand-in; no p2p: "), HasSubstr(reason)));
    expect_refusal(p2p, reason);
  }
  void expect_no_network(const std::string& reason) const {
    const ScopedVariable nodes("TESSERA_RANKS_PER_NODE", "1");
    EXPECT_THAT(automatic_choice(), AllOf(StartsWith("mpi; no nccl: "), HasSubstr(reason)));
  }

  const World& world = test_world();
  const std::string last = "rank " + std::to_string(world.size() - 1);
  const std::shared_ptr<Faults> own = std::make_shared<Faults>();
  const std::shared_ptr<Faults> struck = world.rank() == world.size() - 1 ? own : std::make_shared<Faults>();
};

TEST_F(Probe, SoundMailboxesAreUsed) { EXPECT_EQ(automatic_choice(), "p2p"); }

TEST_F(Probe, FindsAMailboxThatFlipsABit) {
  struck->damages_channels = true;
  expect_no_p2p(last + " received a damaged test pattern from rank 0");
}

TEST_F(Probe, FindsAWrongSum) {
  struck->damages_sums = true;
  expect_no_p2p(last + " got a wrong sum");
}

TEST_F(Probe, FindsOneLostAtomicAddition) {
  struck->loses_atomics = true;
  expect_no_p2p("lost atomic additions");
}

TEST_F(Probe, GivesUpOnWritesThatNeverArrive) {
  const ScopedVariable limit("TESSERA_PROBE_TIMEOUT", "1");
  struck->loses_writes = true;
  expect_no_p2p("saw no signal from " + last + " within 1 s");
}

TEST_F(Probe, WithoutPeerAtomicsTheNetworkComesFirstAndMailboxesSecond) {
  struck->lacks_atomics = true;
  EXPECT_THAT(automatic_choice(), StartsWith("stand-in; no atomics"));
  EXPECT_THAT(make_faulty_transport(world, p2p, own)->describe(), StartsWith("p2p; no atomics"));
  struck->on_connect = [] { throw std::runtime_error("no route"); };
  EXPECT_THAT(automatic_choice(), AllOf(StartsWith("p2p; no atomics"), HasSubstr("no route")));
}

TEST_F(Probe, FindsAConnectionThatIsRefused) {
  struck->on_connect = [] { throw std::runtime_error("no route"); };
  expect_no_network(last + " reports: no route");
  EXPECT_TRUE(own->was_abandoned);
  expect_refusal(nccl, "no route");
}

TEST_F(Probe, FindsAConnectionThatFailsAtFirstUse) {
  struck->on_finish = [] { throw std::runtime_error("no route"); };
  expect_no_network(last + " reports: no route");
}

TEST_F(Probe, FindsAnErrorThatIsReportedLater) {
  struck->on_finish = [faults = struck.get()] { faults->is_stalled = faults->link_is_down = true; };
  expect_no_network(last + " reports: the link is down");
}

TEST_F(Probe, FindsANetworkThatFlipsABit) {
  struck->damages_messages = true;
  expect_no_network(last + " received a damaged test pattern from rank 0");
}

TEST_F(Probe, GivesUpOnATransferThatNeverEnds) {
  const ScopedVariable limit("TESSERA_PROBE_TIMEOUT", "1");
  struck->on_finish = [faults = struck.get()] { faults->is_stalled = true; };
  expect_no_network(last + " had no answer within 6 s");
}

TEST_F(Probe, LeavesABlockedConnectionBehindAndClosesItIfItReturns) {
  const ScopedVariable limit("TESSERA_PROBE_TIMEOUT", "1");
  std::atomic<bool> released = false;
  const auto await = [](const auto& condition) {
    while (!condition()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  };
  struck->on_connect = [&] { await([&] { return released.load(); }); };
  expect_no_network(last + " had no answer within 6 s");
  EXPECT_EQ(own->was_abandoned, struck != own);
  released = true;
  await([&] { return own.use_count() == (struck == own ? 2 : 1); });  // until the thread has dropped the network
  EXPECT_TRUE(own->was_abandoned);
}

TEST_F(Probe, TheExaminationOfLinksFindsDamageThatBeginsLater) {
  const auto transport = make_faulty_transport(world, p2p, own);
  struck->damages_channels = true;
  const LinkReport report = examine_links(world, *transport, Memory::host);
  EXPECT_EQ(report.fault, last + " received a damaged test pattern from rank 0");
  EXPECT_FALSE(report.within_nodes);
}

}  // namespace
}  // namespace tessera::transport_test
