// Divides a loop among OpenMP's threads.
#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <vector>

namespace tessera::cpu {

/// Each thread starts on a contiguous share of the items, and then helps with the others'. Items are numbered through
/// space, so from loop to loop a thread meets the same atoms and mesh points, in its own cache. OpenMP's dynamic
/// schedule would scatter them, and its static one would leave threads idle.
class Shares {
 public:
  /// Make it outside the parallel region. Items are taken `chunk` at a time.
  explicit Shares(int count, int chunk = 1) : shares_(omp_get_max_threads()), chunk_(chunk) {
    const auto start = [&](std::int64_t share) { return count * share / std::ssize(shares_); };
    for (std::int64_t share = 0; share < std::ssize(shares_); ++share) {
      shares_[share].next = start(share);
      shares_[share].end = start(share + 1);
    }
  }

  /// Every thread of the region calls this, which calls body(first, last) for the chunks that it takes.
  template <class Body>
  void take_chunks(Body body) {
    for (std::size_t k = 0; k < shares_.size(); ++k) {
      auto& [next, end] = shares_[(omp_get_thread_num() + k) % shares_.size()];
      while (next.load(std::memory_order_relaxed) < end) {
        const std::int64_t first = next.fetch_add(chunk_, std::memory_order_relaxed);
        if (first < end) body(static_cast<int>(first), static_cast<int>(std::min(first + chunk_, end)));
      }
    }
  }

  /// The same with body(item).
  template <class Body>
  void take(Body body) {
    take_chunks([&](int first, int last) {
      for (int item = first; item < last; ++item) body(item);
    });
  }

 private:
  struct alignas(64) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end;
  };

  std::vector<Share> shares_;
  int chunk_;
};

}  // namespace tessera::cpu
