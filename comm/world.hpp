// The ranks of a job, and host-side collectives among them. MPI's own header stays behind this one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace tessera {

enum class Reduction : std::uint8_t { sum, min, max };

/// One per process, used from the thread that made it. Every member but the accessors and `abort` is collective.
/// A rank that dies, or keeps the others waiting past the time limit, ends the job with status 3.
class World {
 public:
  /// Starts MPI if a launcher started this process. A lone process runs without it, and so starts at once.
  World(int* argc, char*** argv);
  /// This process alone, whatever job it belongs to.
  World() = default;
  ~World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }
  /// The position among the ranks of this host, and their number.
  int local_rank() const { return local_rank_; }
  int local_size() const { return local_size_; }
  /// The lowest rank on this host.
  int host() const { return host_; }

  void barrier() const;
  /// In place. Sums wrap.
  void reduce(std::span<std::int64_t> values, Reduction how) const;
  std::int64_t reduce(std::int64_t value, Reduction how) const {
    reduce(std::span(&value, 1), how);
    return value;
  }
  /// Rank r receives values[r * n .. (r + 1) * n) of every rank, where n = values.size() / size().
  std::vector<std::int64_t> all_to_all(std::span<const std::int64_t> values) const;

  /// Of any size, which all ranks know.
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

  /// Ends every rank of the job with this exit status.
  [[noreturn]] void abort(int status) const;

 private:
  void all_gather_bytes(std::span<const std::byte> mine, std::span<std::byte> all) const;

  int rank_ = 0, size_ = 1, local_rank_ = 0, local_size_ = 1, host_ = 0;
  bool uses_mpi_ = false;
};

}  // namespace tessera
