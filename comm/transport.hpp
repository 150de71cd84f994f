// Moving bytes between the back-end memories of ranks. Plans know geometry; transports know only bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "comm/world.hpp"
#include "core/numeric/math.hpp"

namespace tessera {

enum class Memory : std::uint8_t { host, device };
enum class TransportKind : std::uint8_t { automatic, p2p, nccl, mpi };

/// A cudaStream_t for device memory, and null for host memory.
using Stream = void*;

/// A buffer on each rank that the ranks of a node can address directly under `p2p`.
class Window {
 public:
  virtual ~Window() = default;
  /// Collective; no work that uses the window may be in flight. A rank whose buffer grows loses its contents, and
  /// every rank's pointers to it change. Does not allocate or communicate on a lone rank whose buffer is large enough.
  virtual void reserve(std::size_t bytes) = 0;
  /// Null if that rank's buffer is not mapped here. Mapping is mutual, and a rank's own is always mapped. Buffers are
  /// mapped only where `atomic_add_across_ranks` works on them.
  virtual std::byte* of(int rank) const = 0;
};

/// The senders' messages, each aligned to 16 bytes. Their places may change from round to round, so back-end code looks
/// them up, and a recorded round can be replayed.
struct Inbox {
  const std::byte* const* by_rank = nullptr;

  template <class T>
  TESSERA_INLINE const T* from(int rank) const {
    return reinterpret_cast<const T*>(by_rank[rank]);
  }
};

/// By rank; see `Channel::outboxes`.
using Outboxes = std::byte* const*;

template <class T>
TESSERA_INLINE T* outbox(Outboxes outboxes, int rank) {
  return reinterpret_cast<T*>(outboxes[rank]);
}

/// A repeated exchange among neighbours. One round is: write the outboxes, `start`, `finish`, read the inbox, all in
/// the order of one stream. Every rank takes part in every round, and a rank may send to itself.
class Channel {
 public:
  virtual ~Channel() = default;
  /// Collective; the work of earlier rounds must have been waited for. Sizes are by rank, are multiples of 4, and agree
  /// between the two ends. Recorded rounds may be replayed any number of times, but only until the next plan; on a lone
  /// rank, until a plan changes what `outboxes` returns.
  virtual void plan(std::span<const std::int64_t> send_bytes, std::span<const std::int64_t> receive_bytes) = 0;
  /// Says that later rounds fill only so many bytes at the start of each planned message, which spares a network the
  /// rest. It neither communicates nor moves anything in the inbox. The two ends must agree if the transport has a
  /// network. Without one, this only corrects the count of traffic.
  virtual void trim(std::span<const std::int64_t> send_bytes, std::span<const std::int64_t> receive_bytes) = 0;
  /// A table in back-end memory: where this round's bytes for each rank go. Under `p2p` that is the peer's memory.
  /// Its entries change from round to round, and hold from the last `finish` until `start`.
  virtual std::byte* const* outboxes() = 0;
  virtual void start(Stream stream) = 0;
  /// Work that is enqueued before the next `outboxes` may read the result.
  virtual Inbox finish(Stream stream) = 0;
  /// `start` and `finish`, in fewer launches.
  virtual Inbox exchange(Stream stream) = 0;
};

/// What a rank has sent to other ranks. Recorded work counts once, however often it is replayed.
struct Traffic {
  std::int64_t bytes = 0, messages = 0;
};

class Transport {
 public:
  virtual ~Transport() = default;
  /// Collective, as is destroying the result (unless by an exception), which must not outlive the transport.
  virtual std::unique_ptr<Window> make_window() = 0;
  virtual std::unique_ptr<Channel> make_channel() = 0;
  /// Collective, in place and in stream order. Sums wrap. All calls use one stream or are otherwise ordered.
  virtual void sum(std::span<std::int32_t> values, Stream stream) = 0;
  /// Blocks until the stream is idle. Ends the job with the cause if a peer keeps it waiting past the time limit.
  virtual void wait(Stream stream) = 0;
  /// The same for the work before an event, which is a cudaEvent_t for device memory.
  virtual void wait_for_event(void* event) = 0;
  /// Whether some ranks are reached by messages rather than through their memory. The same on all ranks.
  virtual bool has_network() const = 0;
  /// Whether a CUDA graph may record rounds and sums, which it cannot if MPI carries them. The same on all ranks.
  virtual bool recordable() const = 0;
  /// If the ranks fill equal nodes in order, those of one node, and otherwise all. The same on all ranks.
  virtual int ranks_per_node() const = 0;
  /// Of channels and sums since the transport was made. Direct writes to windows are not seen.
  virtual Traffic traffic() const = 0;
  /// For the log: what this rank uses and, if that is a fallback, why.
  virtual std::string describe() const = 0;
};

/// Collective. For device memory the rank's device is current. Throws InputError on all ranks if `kind` cannot be had.
std::unique_ptr<Transport> make_transport(const World& world, TransportKind kind, Memory memory);

}  // namespace tessera
