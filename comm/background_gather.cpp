#include "comm/background_gather.hpp"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "comm/mpi/requests.hpp"

namespace tessera {
namespace {

/// MPI may copy a message while it holds the lock that the steps need too, so messages are short.
constexpr std::size_t message_bytes = std::size_t{1} << 20;
/// Far more than the gathers that can be under way at once, and within MPI's least range of tags.
constexpr int tags = 1 << 14;

struct Transfer {
  const comm::Communicator* communicator;
  int tag;
  std::size_t piece;  // bytes in a message
  std::chrono::microseconds pause;

  void send(std::span<const std::byte> bytes) const {
    for (std::size_t first = 0; first < bytes.size(); first += piece) {
      comm::Requests requests(*communicator);
      requests.send(bytes.subspan(first, std::min(piece, bytes.size() - first)), 0, tag);
      requests.complete(pause);
    }
  }

  void receive(int from, std::size_t bytes, const BackgroundGather::Take& take) const {
    std::vector<std::byte> message;
    for (std::size_t first = 0; first < bytes; first += piece) {
      message.resize(std::min(piece, bytes - first));
      comm::Requests requests(*communicator);
      requests.receive(message, from, tag);
      requests.complete(pause);
      take(message);
    }
  }
};

}  // namespace

BackgroundGather::BackgroundGather(const World& world) : world_(world) {}
BackgroundGather::~BackgroundGather() = default;

std::shared_future<void> BackgroundGather::start(std::span<const std::byte> records, std::size_t record_bytes,
                                                 Take take, bool waits) {
  if (world_.size() > 1) {
    if (!communicator_) communicator_ = world_.communicator().duplicate();
    waits = waits || !comm::threads_share_mpi();
  }
  tag_ = (tag_ + 1) % tags;
  // A thread that waits in the background sleeps, and leaves the core and MPI to the steps.
  const Transfer transfer{communicator_.get(), tag_, message_bytes / record_bytes * record_bytes,
                          std::chrono::microseconds(waits ? 0 : 100)};
  auto work = [transfer, records, sizes = world_.all_gather(records.size()), is_root = world_.is_root(),
               held = std::move(take)]() mutable {
    const Take deliver = std::exchange(held, nullptr);  // what it owns must not live as long as the future
    if (!is_root) return transfer.send(records);
    deliver(records);
    for (int from = 1; from < std::ssize(sizes); ++from) transfer.receive(from, sizes[from], deliver);
  };
  std::shared_future<void> done = std::async(waits ? std::launch::deferred : std::launch::async, std::move(work));
  if (waits) done.get();
  return done;
}

}  // namespace tessera
