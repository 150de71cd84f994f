#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <set>
#include <source_location>
#include <vector>

#include "comm/cuda/nccl_library.hpp"
#include "comm/cuda/stream.hpp"
#include "comm/mpi/watchdog.hpp"
#include "comm/network.hpp"
#include "comm/node/node.hpp"

namespace tessera::comm {
namespace {

std::string explain(ncclResult_t status) {
  return fmt::format("{} (NCCL_DEBUG=WARN tells more)", nccl().get_error_string(status));
}

void check_nccl(ncclResult_t status, std::source_location at = std::source_location::current()) {
  if (status != ncclSuccess) fail_job(fmt::format("{}:{}: NCCL: {}", at.file_name(), at.line(), explain(status)));
}

struct DestroyCommunicator {
  void operator()(ncclComm_t communicator) const noexcept {
    // This waits for peers, which a rank that fails alone must not do.
    if (std::uncaught_exceptions() > 0) return;
    const BlockingCall limited;
    nccl().comm_destroy(communicator);
  }
};
using NcclCommunicator = std::unique_ptr<ncclComm, DestroyCommunicator>;

/// Collective. Throws Unavailable.
NcclCommunicator connect(const World& world) {
  const auto require = [&](ncclResult_t status) {
    if (status != ncclSuccess) cudaGetLastError();
    require_on_all_ranks(world, status == ncclSuccess ? "" : "cannot start NCCL: " + explain(status));
  };
  const BlockingCall limited;
  ncclUniqueId id{};
  require(world.is_root() ? nccl().get_unique_id(&id) : ncclSuccess);
  world.broadcast(std::span(&id, 1));
  ncclComm_t communicator = nullptr;
  require(nccl().comm_init_rank(&communicator, world.size(), id, world.rank()));
  return NcclCommunicator(communicator);
}

/// Collective. NCCL refuses two ranks on one device unless it takes them for different hosts, joined by sockets.
bool disguise_shared_devices(const World& world, const Space& space) {
  const std::vector<std::string> devices = world.all_gather(fmt::format("{} {}", world.host(), space.location()));
  if (std::set(devices.begin(), devices.end()).size() == devices.size()) return false;
  const bool on_one_host = std::ranges::count(world.all_gather(world.host()), world.host()) == world.size();
  const std::lock_guard lock(mpi_mutex());  // MPI may read the environment in the heartbeat's thread
  // NCCL keeps the name for the life of the process, so it must be unique in the job and not just in this world.
  setenv("NCCL_HOSTID", fmt::format("tessera-rank-{}", world.job_rank()).c_str(), 1);
  if (on_one_host) setenv("NCCL_SOCKET_IFNAME", "lo", 1);
  return true;
}

/// Runs in a stream of its own, so that work between `start` and `finish` overlaps it.
class NcclExchange final : public Exchange {
 public:
  explicit NcclExchange(ncclComm_t communicator) : communicator_(communicator) {}

  void start(std::span<const Message> sends, std::span<const Message> receives, Stream stream) override {
    order(as_cuda(stream), beside_.get(), written_.get());
    const BlockingCall limited;  // the first message to a rank connects to it
    check_nccl(nccl().group_start());
    for (const auto& [rank, bytes] : sends) {
      check_nccl(nccl().send(bytes.data(), bytes.size(), ncclChar, rank, communicator_, beside_.get()));
    }
    for (const auto& [rank, bytes] : receives) {
      check_nccl(nccl().receive(bytes.data(), bytes.size(), ncclChar, rank, communicator_, beside_.get()));
    }
    check_nccl(nccl().group_end());
  }

  void finish(Stream stream) override { order(beside_.get(), as_cuda(stream), arrived_.get()); }

 private:
  static void order(cudaStream_t first, cudaStream_t second, cudaEvent_t event) {
    check(cudaEventRecord(event, first));
    check(cudaStreamWaitEvent(second, event, 0));
  }

  ncclComm_t communicator_;
  OwnedStream beside_ = make_urgent_stream();
  OwnedEvent written_ = make_event(), arrived_ = make_event();
};

/// NCCL runs a communicator's operations in the order of the calls, whatever their streams. That order is the same on
/// all ranks, so sharing one cannot deadlock, but it prevents overlap. Each takes time and device memory to set up, so
/// channels take a few in turn.
class NcclNetwork final : public Network {
 public:
  NcclNetwork(const World& world, bool shares_devices) : world_(world), shares_devices_(shares_devices) {
    communicators_.push_back(connect(world));
  }

  std::unique_ptr<Exchange> make_exchange() override {
    // Ranks that take turns on a device have no overlap to gain.
    const std::size_t most = shares_devices_ ? 1 : 4, turn = ++exchanges_ % most;
    if (turn == communicators_.size()) communicators_.push_back(connect(world_));
    return std::make_unique<NcclExchange>(communicators_[turn].get());
  }

  void sum(std::span<std::int32_t> values, Stream stream) override {
    const BlockingCall limited;
    check_nccl(nccl().all_reduce(values.data(), values.data(), values.size(), ncclUint32, ncclSum,
                                 communicators_.front().get(), as_cuda(stream)));
  }

  void check_health() override {
    for (const NcclCommunicator& communicator : communicators_) {
      ncclResult_t status = ncclSuccess;
      check_nccl(nccl().comm_get_async_error(communicator.get(), &status));
      if (status != ncclSuccess && status != ncclInProgress) fail_job("an NCCL transfer failed: " + explain(status));
    }
  }

  std::string describe() const override {
    int version = 0;
    check_nccl(nccl().get_version(&version));
    return fmt::format("nccl {}.{}{}", version / 10000, version / 100 % 100,
                       shares_devices_ ? " (over sockets, since ranks share a GPU)" : "");
  }

 private:
  const World& world_;
  bool shares_devices_;
  std::vector<NcclCommunicator> communicators_;
  std::size_t exchanges_ = 0;
};

}  // namespace

std::unique_ptr<Network> make_nccl_network(const World& world, const Space& space) {
  const bool shares_devices = disguise_shared_devices(world, space);
  require_on_all_ranks(world, nccl().obstacle);
  return std::make_unique<NcclNetwork>(world, shares_devices);
}

}  // namespace tessera::comm
