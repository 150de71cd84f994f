// A set of ranks, and host-side collectives among them. MPI's own header stays behind this one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace tessera {

namespace comm {
class Communicator;
}

enum class Reduction : std::uint8_t { sum, min, max };

/// Where a process runs in its job. All worlds of a process share it, since they share the host's cores and GPUs.
struct JobPlace {
  int job_rank = 0;
  int local_rank = 0, local_size = 1;  // among the job's ranks on this host
  int host = 0;                        // the lowest job rank on this host
};

/// The ranks that run one simulation together: the whole job (Process::world), a part of it (`split`), or this process
/// alone. Each world has a communicator of its own, so the messages of two worlds never mix. It is used from one thread
/// at a time. Every member but the accessors and `abort` is collective: all ranks call it, in the same order.
class World {
 public:
  /// This process alone, whatever job it belongs to. Needs no Process and no MPI.
  World();
  /// `communicator` may be null for a single rank.
  World(std::unique_ptr<comm::Communicator> communicator, JobPlace placement);
  ~World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }
  /// These describe the job, not this world, and so are unchanged by `split`. See JobPlace.
  int job_rank() const { return placement_.job_rank; }
  int local_rank() const { return placement_.local_rank; }
  int local_size() const { return placement_.local_size; }
  int host() const { return placement_.host; }
  /// For use inside comm/. Requires size() > 1.
  const comm::Communicator& communicator() const { return *communicator_; }

  /// The world of the ranks that give the same `colour`, in their present order. It may outlive this one.
  /// Throws std::invalid_argument on all ranks if any colour is negative.
  World split(int colour) const;

  void barrier() const;
  /// In place. Sums wrap.
  void reduce(std::span<std::int64_t> values, Reduction how) const;
  std::int64_t reduce(std::int64_t value, Reduction how) const {
    reduce(std::span(&value, 1), how);
    return value;
  }
  /// Rank r receives values[r * n .. (r + 1) * n) of every rank, where n = values.size() / size().
  std::vector<std::int64_t> all_to_all(std::span<const std::int64_t> values) const;

  /// The size has no limit, but all ranks must know it.
  void broadcast_bytes(std::span<std::byte> bytes, int from = 0) const;
  /// The root gets every rank's bytes, of any sizes, by rank; the others get nothing.
  std::vector<std::vector<std::byte>> gather_bytes(std::span<const std::byte> bytes) const;

  template <class T>
  requires std::is_trivially_copyable_v<T>
  void broadcast(std::span<T> values, int from = 0) const { broadcast_bytes(std::as_writable_bytes(values), from); }
  void broadcast(std::string& text, int from = 0) const;

  /// Every rank's value, by rank, on every rank.
  template <class T>
  requires std::is_trivially_copyable_v<T> std::vector<T> all_gather(const T& value)
  const {
    std::vector<T> all(size_);
    all_gather_bytes(std::as_bytes(std::span(&value, 1)), std::as_writable_bytes(std::span(all)));
    return all;
  }
  std::vector<std::string> all_gather(const std::string& text) const;

  /// Sends the next sent[r] values to each rank r in turn, and returns received[r] values from each, in rank order.
  /// A rank waits only for those that it exchanges values with.
  std::vector<std::int32_t> exchange_with_neighbours(std::span<const std::int32_t> values,
                                                     std::span<const std::int64_t> sent,
                                                     std::span<const std::int64_t> received) const;

  /// Ends every rank of the job, also those outside this world, with this exit status.
  [[noreturn]] void abort(int status) const;

 private:
  void all_gather_bytes(std::span<const std::byte> mine, std::span<std::byte> all) const;

  std::unique_ptr<comm::Communicator> communicator_;
  JobPlace placement_;
  int rank_ = 0, size_ = 1;
};

}  // namespace tessera
