// Non-blocking MPI calls, of any size. A blocking call could neither time out nor keep up the heartbeat.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "comm/mpi/communicator.hpp"
#include "comm/mpi/watchdog.hpp"

namespace tessera::comm {

/// Calls visit(data, count) on consecutive pieces that are small enough for MPI's 32-bit counts.
template <class T, class Visit>
void for_each_piece(std::span<T> values, Visit visit) {
  constexpr std::size_t most = (std::size_t{1} << 30) / sizeof(T);
  for (std::size_t first = 0; first < values.size(); first += most) {
    visit(values.data() + first, static_cast<int>(std::min(most, values.size() - first)));
  }
}

/// Operations in flight on one communicator.
class Requests {
 public:
  explicit Requests(const Communicator& communicator) : communicator_(communicator.handle()) {}

  /// Calls one of MPI's non-blocking functions, whose last argument is the request.
  template <class Function, class... Arguments>
  void post(Function function, Arguments... arguments) {
    const std::lock_guard lock(mpi_mutex());
    function(arguments..., &pending_.emplace_back());
  }
  void send(std::span<const std::byte> bytes, int to, int tag) {
    for_each_piece(bytes,
                   [&](auto* data, int count) { post(MPI_Isend, data, count, MPI_BYTE, to, tag, communicator_); });
  }
  void receive(std::span<std::byte> bytes, int from, int tag) {
    for_each_piece(bytes,
                   [&](auto* data, int count) { post(MPI_Irecv, data, count, MPI_BYTE, from, tag, communicator_); });
  }
  /// Sleeps for `pause` between looks, if that is not zero.
  void complete(std::chrono::microseconds pause = {}) {
    const auto done = [&] {
      if (test()) return true;
      std::this_thread::sleep_for(pause);
      return false;
    };
    if (!pending_.empty() && !poll_until(done)) fail_waiting_for(-1);
    pending_.clear();
  }

 private:
  bool test() {
    const std::lock_guard lock(mpi_mutex());
    keep_heartbeat();
    int done = 0;
    MPI_Testall(static_cast<int>(pending_.size()), pending_.data(), &done, MPI_STATUSES_IGNORE);
    return done != 0;
  }

  MPI_Comm communicator_;
  std::vector<MPI_Request> pending_;
};

/// Posts one operation on all ranks and completes it.
template <class Function, class... Arguments>
void collective(const Communicator& communicator, Function function, Arguments... arguments) {
  Requests requests(communicator);
  requests.post(function, arguments..., communicator.handle());
  requests.complete();
}

/// Tags keep apart the kinds of messages that share a communicator.
inline constexpr int heartbeat_tag = 0, gather_tag = 1, node_tag = 2, exchange_tag = 3, neighbour_tag = 4;

}  // namespace tessera::comm
