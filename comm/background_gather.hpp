// Bringing records from all ranks to the root on threads of their own, while the steps go on.
#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <span>

#include "comm/world.hpp"

namespace tessera {

class BackgroundGather {
 public:
  /// Called on the root with a few whole records at a time, never twice at once.
  using Take = std::function<void(std::span<const std::byte>)>;

  /// Borrows the world.
  explicit BackgroundGather(const World& world);
  /// Every gather must have ended.
  ~BackgroundGather();

  /// Collective. `records` is borrowed until the result is ready, which is when this rank has done its part. Several
  /// gathers may be under way. With `waits`, or if MPI allows no second thread, it ends before this call returns.
  std::shared_future<void> start(std::span<const std::byte> records, std::size_t record_bytes, Take take, bool waits);

 private:
  const World& world_;
  std::unique_ptr<comm::Communicator> communicator_;  // made by the first gather
  int tag_ = 0;                                       // of the last gather
};

}  // namespace tessera
