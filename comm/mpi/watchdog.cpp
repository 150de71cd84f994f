#include "comm/mpi/watchdog.hpp"

#include <fmt/core.h>
#include <mpi.h>

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <memory>

#include "comm/environment.hpp"
#include "comm/mpi/requests.hpp"
#include "comm/process.hpp"

namespace tessera::comm {
namespace {

constexpr int default_heartbeat_seconds = 30, default_wait_seconds = 1200;

using Clock = std::chrono::steady_clock;
std::atomic<Clock::time_point> blocking_call_deadline = Clock::time_point::max();

/// The ranks form a ring, in which each sends beats to the next and listens to the previous one.
class Heartbeat {
 public:
  Heartbeat(const World& world, std::chrono::seconds limit)
      : communicator_(world.communicator().handle()),
        next_((world.rank() + 1) % world.size()),
        previous_((world.rank() + world.size() - 1) % world.size()),
        limit_(limit),
        interval_(std::chrono::milliseconds(limit) / beats_per_limit) {
    listen();
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  }

  /// Requires `mpi_mutex`. The previous rank's silence is measured in this rank's beats and not by the clock, so
  /// suspending the whole job does not look like a death.
  void beat_if_due() {
    const auto now = Clock::now();
    if (now < due_) return;
    due_ = now + interval_;
    if (completed(send_)) MPI_Isend(&alive, 1, MPI_CHAR, next_, heartbeat_tag, communicator_, &send_);
    if (now > blocking_call_deadline.load()) fail_waiting_for(-1);
    ++missed_;
    if (hear()) missed_ = 0;
    if (missed_ > beats_per_limit) {
      fail_job(fmt::format("rank {} has died or is frozen: no heartbeat for {} s (TESSERA_HEARTBEAT_TIMEOUT)",
                           previous_, limit_.count()));
    }
  }

  /// Collective. Leaves no beat in flight.
  void take_leave() {
    thread_ = {};
    MPI_Request last = MPI_REQUEST_NULL;
    MPI_Isend(&leaving, 1, MPI_CHAR, next_, heartbeat_tag, communicator_, &last);
    const auto all_done = [&] { return hear() && heard_ == leaving && completed(send_) && completed(last); };
    if (!poll_until(all_done, limit_)) fail_waiting_for(previous_);
  }

 private:
  static constexpr int beats_per_limit = 30;
  static constexpr char alive = 0, leaving = 1;

  static bool completed(MPI_Request& request) {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  }

  void listen() { MPI_Irecv(&heard_, 1, MPI_CHAR, previous_, heartbeat_tag, communicator_, &receive_); }

  /// Takes the beats that have come, and says whether there were any. A rank that has left always counts as heard.
  bool hear() {
    bool any = false;
    while (completed(receive_)) {
      any = true;
      if (heard_ == leaving) break;
      listen();
    }
    return any;
  }

  void run(const std::stop_token& stop) {
    std::mutex unshared;
    std::unique_lock asleep(unshared);
    std::condition_variable_any alarm;
    while (!alarm.wait_for(asleep, stop, interval_, [&] { return stop.stop_requested(); })) {
      if (const std::unique_lock lock(mpi_mutex(), std::try_to_lock); lock) beat_if_due();
    }
  }

  MPI_Comm communicator_;
  int next_, previous_;
  std::chrono::seconds limit_;
  std::chrono::milliseconds interval_;
  Clock::time_point due_;
  int missed_ = 0;
  char heard_ = alive;
  MPI_Request send_ = MPI_REQUEST_NULL, receive_ = MPI_REQUEST_NULL;
  std::jthread thread_;
};

// One of each per process, as MPI itself is.
std::unique_ptr<Heartbeat> heartbeat;
std::chrono::seconds the_wait_limit{default_wait_seconds};
int own_rank = 0;

}  // namespace

std::recursive_mutex& mpi_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

void fail_job(std::string_view cause) {
  fmt::print(stderr, "error: on rank {}: {}\n", own_rank, cause);
  Process::abort(3);
}

void fail_waiting_for(int rank) {
  fail_job(fmt::format("gave up waiting for {} after {} s (TESSERA_WAIT_TIMEOUT)",
                       rank < 0 ? "other ranks" : fmt::format("rank {}", rank), wait_limit().count()));
}

void start_watchdog(const World& world) {
  const auto seconds = [&](const char* name, int otherwise) {
    return std::chrono::seconds(integer_variable(world, name, 1).value_or(otherwise));
  };
  own_rank = world.rank();
  const auto heartbeat_limit = seconds("TESSERA_HEARTBEAT_TIMEOUT", default_heartbeat_seconds);
  the_wait_limit = seconds("TESSERA_WAIT_TIMEOUT", default_wait_seconds);
  const std::lock_guard lock(mpi_mutex());
  heartbeat = std::make_unique<Heartbeat>(world, heartbeat_limit);
}

void stop_watchdog(const World& world) {
  world.barrier();
  heartbeat->take_leave();
  heartbeat.reset();
}

void abandon_watchdog() { heartbeat.reset(); }

void keep_heartbeat() {
  const std::lock_guard lock(mpi_mutex());
  if (heartbeat) heartbeat->beat_if_due();
}

std::chrono::seconds wait_limit() { return the_wait_limit; }

BlockingCall::BlockingCall() { blocking_call_deadline = Clock::now() + wait_limit(); }
BlockingCall::~BlockingCall() { blocking_call_deadline = Clock::time_point::max(); }

}  // namespace tessera::comm
