#include "comm/mpi/watchdog.hpp"

#include <fmt/core.h>
#include <mpi.h>

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "comm/environment.hpp"
#include "comm/mpi/requests.hpp"
#include "comm/mpi/thread_level.hpp"
#include "comm/process.hpp"
#include "core/error.hpp"

namespace tessera::comm {
namespace {

constexpr int default_heartbeat_seconds = 15, default_wait_seconds = 1200;
constexpr const char* heartbeat_variable = "TESSERA_HEARTBEAT_TIMEOUT";
constexpr const char* wait_variable = "TESSERA_WAIT_TIMEOUT";

using Clock = std::chrono::steady_clock;
// Threads that are not stuck soon come to wait for one that is, and then no longer move the deadline.
std::atomic<Clock::time_point> blocking_call_deadline;
std::atomic<int> blocking_calls = 0;

void limit_blocking_call() {
  if (const auto now = Clock::now(); blocking_calls > 0 && now > blocking_call_deadline.load()) fail_waiting_for(-1);
}

template <class Action>
std::jthread repeat_every(std::chrono::milliseconds interval, Action action) {
  return std::jthread([=](const std::stop_token& stop) {
    std::mutex unshared;
    std::unique_lock asleep(unshared);
    std::condition_variable_any alarm;
    while (!alarm.wait_for(asleep, stop, interval, [&] { return stop.stop_requested(); })) action();
  });
}

/// Collective.
bool threads_may_share_mpi(const World& world) {
  int provided = MPI_THREAD_SINGLE;
  MPI_Query_thread(&provided);
  if (world.is_root() && heartbeat_thread_level() == MPI_THREAD_MULTIPLE && ucx_lacks_threads()) {
    fmt::print(stderr,
               "warning: this Open MPI cannot use its UCX beside the heartbeat's thread, so messages between nodes may "
               "be slow; use Open MPI 4.1.7, 5.0.4 or later, or set TESSERA_HEARTBEAT_TIMEOUT=0\n");
  }
  if (world.reduce(provided >= heartbeat_thread_level() ? 1 : 0, Reduction::min) == 1) return true;
  if (world.is_root()) {
    fmt::print(stderr,
               "warning: this MPI lets no second thread send heartbeats, so a dead rank may go unnoticed for {} s "
               "(TESSERA_WAIT_TIMEOUT)\n",
               wait_limit().count());
  }
  return false;
}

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
    thread_ = repeat_every(interval_, [this] {
      if (const std::unique_lock lock(mpi_mutex(), std::try_to_lock); lock) beat_if_due();
    });
  }

  /// Requires `mpi_mutex`. The previous rank's silence is measured in this rank's beats and not by the clock, so
  /// suspending the whole job does not look like a death.
  void beat_if_due() {
    const auto now = Clock::now();
    if (now < due_) return;
    due_ = now + interval_;
    if (completed(send_)) MPI_Isend(&alive, 1, MPI_CHAR, next_, heartbeat_tag, communicator_, &send_);
    limit_blocking_call();
    ++missed_;
    if (hear()) missed_ = 0;
    if (missed_ > beats_per_limit) {
      fail_job(fmt::format("rank {} has died or is frozen: no heartbeat for {} s (TESSERA_HEARTBEAT_TIMEOUT)",
                           previous_, limit_.count()));
    }
  }

  std::chrono::seconds limit() const { return limit_; }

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
std::jthread blocking_call_timer;  // runs only if there is no heartbeat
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

int thread_level_to_request() {
  const char* limit = std::getenv(heartbeat_variable);
  return limit != nullptr && std::string_view(limit) == "0" ? MPI_THREAD_SERIALIZED : heartbeat_thread_level();
}

void adopt_own_wait_limit() {
  try {
    the_wait_limit = std::chrono::seconds(integer_variable(World(), wait_variable, 1).value_or(default_wait_seconds));
  } catch (const InputError&) {
    the_wait_limit = std::chrono::seconds(default_wait_seconds);  // `start_watchdog` reports the root's mistake
  }
}

void start_watchdog(const World& world) {
  const auto seconds = [&](const char* name, int least, int otherwise) {
    return std::chrono::seconds(integer_variable(world, name, least).value_or(otherwise));
  };
  own_rank = world.rank();
  const auto heartbeat_limit = seconds(heartbeat_variable, 0, default_heartbeat_seconds);
  the_wait_limit = seconds(wait_variable, 1, default_wait_seconds);
  if (heartbeat_limit.count() == 0 || !threads_may_share_mpi(world)) {
    blocking_call_timer = repeat_every(std::chrono::seconds(1), limit_blocking_call);
    return;
  }
  const std::lock_guard lock(mpi_mutex());
  heartbeat = std::make_unique<Heartbeat>(world, heartbeat_limit);
}

void stop_watchdog(const World& world) {
  world.barrier();
  if (heartbeat) heartbeat->take_leave();
  abandon_watchdog();
}

void abandon_watchdog() {
  heartbeat.reset();
  blocking_call_timer = {};
}

void keep_heartbeat() {
  const std::lock_guard lock(mpi_mutex());
  if (heartbeat) heartbeat->beat_if_due();
}

bool threads_share_mpi() { return heartbeat != nullptr; }

std::chrono::seconds wait_limit() { return the_wait_limit; }

BlockingCall::BlockingCall() {
  blocking_call_deadline = Clock::now() + wait_limit();
  ++blocking_calls;
}

BlockingCall::~BlockingCall() { --blocking_calls; }

BlockingMpiCall::BlockingMpiCall(const char* call, bool is_prompt) {
  const bool is_short = is_prompt && heartbeat && heartbeat->limit() < wait_limit();
  const std::int64_t limit = (is_short ? heartbeat->limit() : wait_limit()).count();
  // Time is counted in ticks and not by the clock, so suspending the whole job does not use it up.
  timer_ = repeat_every(std::chrono::seconds(1), [=, waited = std::make_shared<std::int64_t>()] {
    if (++*waited < limit) return;
    fmt::print(stderr, "error: gave up waiting for {} after {} s ({})\n", call, limit,
               is_short ? heartbeat_variable : wait_variable);
    std::fflush(nullptr);
    std::_Exit(3);
  });
}

}  // namespace tessera::comm
