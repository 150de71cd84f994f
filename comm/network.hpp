// Messages to ranks whose memory is not mapped: MPI or NCCL.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "comm/memory/space.hpp"
#include "comm/transport.hpp"

namespace tessera::comm {

/// In back-end memory, and never empty.
struct Message {
  int rank;
  std::span<std::byte> bytes;
};

/// One channel's messages. A rank that has none in a round calls neither member.
class Exchange {
 public:
  virtual ~Exchange() = default;
  /// The arguments stay valid until `finish`.
  virtual void start(std::span<const Message> sends, std::span<const Message> receives, Stream stream) = 0;
  virtual void finish(Stream stream) = 0;
};

class Network {
 public:
  virtual ~Network() = default;
  /// Collective, and comes first. It may block.
  virtual void connect() {}
  /// Collective.
  virtual std::unique_ptr<Exchange> make_exchange() = 0;
  /// Over all ranks of the world.
  virtual void sum(std::span<std::int32_t> values, Stream stream) = 0;
  /// Ends the job if enqueued work has failed; a network under a SupervisedNetwork throws instead. Any thread may call
  /// this and `is_stalled`.
  virtual void check_health() = 0;
  /// Asked when no call has been made for a long time: whether work is still enqueued.
  virtual bool is_stalled() { return false; }
  /// Whether all its work is enqueued in streams, so that a CUDA graph can record it.
  virtual bool recordable() const { return false; }
  /// Stops enqueued work and disconnects, without waiting for other ranks. Does not throw.
  virtual void abandon() {}

  virtual std::string describe() const = 0;
};

/// Collective.
std::unique_ptr<Network> make_mpi_network(const World& world, Space& space, Memory memory);
/// Collective, for device memory. Throws Unavailable. The result is for `probe_network`.
std::unique_ptr<Network> make_nccl_network(const World& world, const Space& space);

}  // namespace tessera::comm
