// These tests end their job, so judge.sh runs them one by one and judges the outcome.
#include <gtest/gtest.h>
#include <mpi.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <string_view>
#include <thread>

#include "tests/comm/rig/faulty_hardware.hpp"
#include "tests/comm/rig/rig.hpp"
#include "tests/support/test_world.hpp"

namespace {

/// If STALLED_CALL names this function, it never returns.
void stall_in(std::string_view call) {
  const char* stalled = std::getenv("STALLED_CALL");
  while (stalled != nullptr && call == stalled) pause();
}

}  // namespace

// These replace MPI's functions through its profiling interface.

int MPI_Comm_split(MPI_Comm all, int colour, int key, MPI_Comm* part) {  // NOLINT(readability-*)
  stall_in("MPI_Comm_split");
  return PMPI_Comm_split(all, colour, key, part);
}

int MPI_Finalize() {  // NOLINT(readability-identifier-naming)
  stall_in("MPI_Finalize");
  return PMPI_Finalize();
}

/// FUNNELED_MPI makes this an MPI that only the main thread may call.
int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {  // NOLINT(readability-identifier-naming)
  stall_in("MPI_Init");
  return PMPI_Init_thread(argc, argv, std::getenv("FUNNELED_MPI") != nullptr ? MPI_THREAD_FUNNELED : required,
                          provided);
}

namespace tessera::transport_test {
namespace {

class Fault : public testing::TestWithParam<Variant> {
 protected:
  void SetUp() override {
    if (!is_available(GetParam().memory)) GTEST_SKIP() << "no GPU";
  }

  /// Rank 1 meets its fate between two rounds.
  static void run(const std::function<void()>& fate) {
    Rig rig(GetParam());
    CheckedChannel channel(rig);
    channel.plan([](int, int) { return 100; });
    channel.round();
    EXPECT_EQ(channel.wrong_words(), 0);
    if (test_world().rank() == 1) fate();
    channel.round();
    EXPECT_EQ(channel.wrong_words(), 0);
  }
};

TEST_P(Fault, Killed) {
  run([] { std::raise(SIGKILL); });
}

/// To the other ranks this is a death that the launcher has not noticed.
TEST_P(Fault, Frozen) {
  run([] { std::raise(SIGSTOP); });
}

TEST_P(Fault, Throws) {
  run([] { throw std::runtime_error("the disk is full"); });
}

TEST_P(Fault, Absent) {
  run([] { pause(); });
}

TEST_P(Fault, Busy) {
  run([] { std::this_thread::sleep_for(std::chrono::seconds(3)); });
}

INSTANTIATE_TEST_SUITE_P(, Fault, testing::ValuesIn(variants()), testing::PrintToStringParamName());

/// A network passes its probe, and then work on it stops, with an error or without. Both ranks wait in the same way.
class Wait : public testing::TestWithParam<std::string> {
 protected:
  static void run(bool with_error) {
    const auto faults = std::make_shared<Faults>();
    const auto transport = make_faulty_transport(test_world(), TransportKind::nccl, faults);
    const auto channel = transport->make_channel();
    const std::vector<std::int64_t> bytes(test_world().size(), 4);
    channel->plan(bytes, bytes);
    faults->is_stalled = true;
    faults->link_is_down = with_error && test_world().rank() == 1;

    if (GetParam() == "stream") transport->wait(nullptr);
    if (GetParam() == "event") transport->wait_for_event(nullptr);
    if (GetParam() == "driver") pause();  // as cudaFree does behind a kernel that waits for a peer
    if (GetParam() == "library") {
      faults->is_stalled = false;
      faults->on_finish = [] { pause(); };
      channel->exchange(nullptr);
    }
    if (GetParam() == "collective") {
      faults->is_stalled = false;
      if (test_world().is_root()) pause();
      test_world().barrier();
    }
    FAIL() << "the wait has returned";
  }
};

TEST(BlockingCalls, Split) { EXPECT_EQ(test_world().split(0).size(), test_world().size()); }

TEST_P(Wait, LinkError) { run(true); }
TEST_P(Wait, Stall) { run(false); }

INSTANTIATE_TEST_SUITE_P(, Wait, testing::Values("stream", "event", "driver", "library", "collective"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace tessera::transport_test
