#pragma once

#include <array>
#include <mutex>

namespace tessera::cpu {

/// Guards numbered parts of an array, such as patches or planes. That costs far less than atomic additions to each
/// element. Parts may share a lock, so a thread holds one at a time.
class PartLocks {
 public:
  [[nodiscard]] std::scoped_lock<std::mutex> lock(int part) {
    return std::scoped_lock(locks_[part % locks_.size()].mutex);
  }

 private:
  struct alignas(64) Lock {
    std::mutex mutex;
  };
  std::array<Lock, 256> locks_;
};

}  // namespace tessera::cpu
