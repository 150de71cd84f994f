// Puts a time limit on every wait for another rank. Each rank sends a heartbeat from a thread of its own, so a rank
// that has died is noticed within seconds, while one that is only busy is given much longer.
#pragma once

#include <chrono>
#include <mutex>
#include <string_view>
#include <thread>

#include "comm/world.hpp"

namespace tessera::comm {

/// Held for every MPI call, since the heartbeat has a thread of its own.
std::recursive_mutex& mpi_mutex();

/// Prints the cause and ends all ranks with status 3. Unwinding instead could block: freeing device memory waits for
/// kernels, which may be waiting for a peer.
[[noreturn]] void fail_job(std::string_view cause);
/// `rank` is negative if it is not known who is late.
[[noreturn]] void fail_waiting_for(int rank);

/// For MPI_Init_thread.
int thread_level_to_request();
/// For Process, before MPI starts: this rank's own TESSERA_WAIT_TIMEOUT applies until the root's is known.
void adopt_own_wait_limit();
/// Collective, for Process: `world` is the whole job, of two ranks or more. Each rank watches the one before it. If MPI
/// gives some rank too little support for threads, there is no heartbeat, and only `wait_limit` applies.
void start_watchdog(const World& world);
void stop_watchdog(const World& world);
/// Stops this rank's heartbeat without waiting for the other ranks.
void abandon_watchdog();
/// Sends and checks a heartbeat if one is due. Whoever keeps `mpi_mutex` busy must call this.
void keep_heartbeat();

/// Whether other threads than the main one may call MPI, as they may if there is a heartbeat. The same on all ranks.
bool threads_share_mpi();

/// How long a rank that is alive may keep others waiting.
std::chrono::seconds wait_limit();

/// Applies that limit to a call that blocks inside a library. Several threads may be in one.
class BlockingCall {
 public:
  BlockingCall();
  ~BlockingCall();
  BlockingCall(const BlockingCall&) = delete;
  BlockingCall& operator=(const BlockingCall&) = delete;
};

/// Ends this process with status 3 if it outlives the limit, and the launcher then ends the others. It is for calls
/// that block inside MPI, during which no other thread may use MPI, not even to abort. Any thread may make one, also
/// before MPI has started.
class BlockingMpiCall {
 public:
  /// `call` is the name of the function, and must be a literal. If `is_prompt`, all ranks are known to have reached it,
  /// and the heartbeat's shorter limit applies.
  explicit BlockingMpiCall(const char* call, bool is_prompt = false);

 private:
  std::jthread timer_;
};

/// Polls `done`, and says whether it came true in time.
template <class Done>
[[nodiscard]] bool poll_until(Done done, std::chrono::seconds limit = wait_limit()) {
  constexpr std::chrono::microseconds eager{20};
  const auto begin = std::chrono::steady_clock::now();
  while (!done()) {
    const auto waited = std::chrono::steady_clock::now() - begin;
    if (waited > limit) return done();
    if (waited > eager) std::this_thread::yield();
  }
  return true;
}

}  // namespace tessera::comm
