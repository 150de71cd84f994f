// The memory that a transport works in. All that differs between host and device is behind this interface.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "comm/node/peer_protocol.hpp"
#include "comm/transport.hpp"

namespace tessera::comm {

/// An allocation or a mapping, aligned to 16 bytes or more.
using Block = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

/// What another process on the same host needs in order to map a shared block.
using Handle = std::array<std::byte, 64>;

struct SharedBlock {
  Block block;
  Handle handle{};
};

struct Pattern;

class Space {
 public:
  virtual ~Space() = default;
  virtual Block allocate(std::size_t bytes) = 0;
  /// Host memory that `copy` reaches quickly.
  virtual Block allocate_staging(std::size_t bytes) = 0;
  /// Filled with zeros. Peers must drop their mappings before it is freed.
  virtual SharedBlock allocate_shared(std::size_t bytes) = 0;
  virtual Block map(const Handle& handle) = 0;

  /// Done on return, and does not wait for any stream.
  virtual void upload(std::byte* target, std::span<const std::byte> bytes) = 0;
  /// In stream order, from or to staging memory.
  virtual void copy(std::byte* target, std::span<const std::byte> bytes, Stream stream) = 0;
  /// These run the steps of peer_protocol.hpp in stream order: as kernels on a device, and at once on the host.
  virtual void meet(const Meeting& meeting, Meet what, Stream stream) = 0;
  virtual void move(const Move& move, Stream stream) = 0;
  virtual bool is_idle(Stream stream) = 0;
  /// Waits for the stream without a time limit, so it is only for a lone rank. Others use `wait_for`.
  virtual void synchronize(Stream stream) = 0;

  /// As `is_idle` and `synchronize`, for the work before an event.
  virtual bool has_happened(void* event) = 0;
  virtual void synchronize_event(void* event) = 0;

  /// A stream for work that belongs to no caller's stream, such as probes. `upload` waits for it.
  virtual Stream own_stream() = 0;
  /// In stream order. The pattern may report into staging memory.
  virtual void run(const Pattern& pattern, Stream stream) = 0;
  /// While a trial limit is set, a meeting that takes longer gives up and notes the late rank, and the job goes on.
  virtual void set_trial_limit(std::optional<std::chrono::milliseconds> limit) = 0;
  /// Returns that note and clears it. The meetings must have been waited for.
  virtual std::optional<int> take_late_rank() = 0;
  /// Lets a new thread work in this space.
  virtual void attach_thread() = 0;

  /// Whether MPI takes pointers to this memory.
  virtual bool known_to_mpi() const = 0;
  /// Equal for the ranks of a host that use the same memory.
  virtual std::string location() const = 0;
  /// Whether atomics are known to work on memory that is mapped from that location.
  virtual bool has_atomics_on(const std::string& location) const = 0;
};

std::unique_ptr<Space> make_host_space();
std::unique_ptr<Space> make_device_space();

/// Ends the job if the stream is not idle within the time limit. Calls `check` meanwhile.
void wait_for(
    Space& space, Stream stream, const std::function<void()>& check = [] {});

/// The same for an event.
void wait_for_event(Space& space, void* event, const std::function<void()>& check);

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

/// Leaves room, so that sizes that drift seldom allocate.
constexpr std::size_t with_headroom(std::size_t bytes) { return round_up(bytes + bytes / 4 + 1, 256); }

/// Memory that loses its contents when it grows.
class Buffer {
 public:
  explicit Buffer(Space& space, Block (Space::*allocate)(std::size_t) = &Space::allocate)
      : space_(space), allocate_(allocate) {}
  std::byte* reserve(std::size_t bytes) {
    if (!block_ || bytes > capacity_) {
      block_.reset();
      capacity_ = with_headroom(bytes);
      block_ = (space_.*allocate_)(capacity_);
    }
    return data();
  }
  std::byte* data() const { return block_.get(); }
  std::size_t capacity() const { return capacity_; }

 private:
  Space& space_;
  Block (Space::*allocate_)(std::size_t);
  Block block_;
  std::size_t capacity_ = 0;
};

}  // namespace tessera::comm
