#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <set>
#include <stdexcept>
#include <utility>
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

void check_nccl(ncclResult_t status, const char* action) {
  if (status == ncclSuccess) return;
  cudaGetLastError();  // the job may go on without NCCL, and the next launch must not report this again
  throw std::runtime_error(fmt::format("NCCL failed to {}: {}", action, explain(status)));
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

/// Runs in the network's stream, so that the caller's work between `start` and `finish` overlaps it.
class NcclExchange final : public Exchange {
 public:
  NcclExchange(ncclComm_t communicator, cudaStream_t stream) : communicator_(communicator), stream_(stream) {}

  void start(std::span<const Message> sends, std::span<const Message> receives, Stream stream) override {
    enqueue_after(stream, [&] {
      check_nccl(nccl().group_start(), "start a group");
      for (const auto& [rank, bytes] : sends) {
        check_nccl(nccl().send(bytes.data(), bytes.size(), ncclChar, rank, communicator_, stream_), "send");
      }
      for (const auto& [rank, bytes] : receives) {
        check_nccl(nccl().receive(bytes.data(), bytes.size(), ncclChar, rank, communicator_, stream_), "receive");
      }
      check_nccl(nccl().group_end(), "exchange messages");
    });
  }

  void start_sum(std::span<std::int32_t> values, Stream stream) {
    enqueue_after(stream, [&] {
      check_nccl(
          nccl().all_reduce(values.data(), values.data(), values.size(), ncclUint32, ncclSum, communicator_, stream_),
          "sum");
    });
  }

  void finish(Stream stream) override { check(cudaStreamWaitEvent(as_cuda(stream), arrived_.get(), 0)); }

 private:
  template <class Enqueue>
  void enqueue_after(Stream callers, Enqueue enqueue) {
    check(cudaEventRecord(written_.get(), as_cuda(callers)));
    check(cudaStreamWaitEvent(stream_, written_.get(), 0));
    enqueue();
    check(cudaEventRecord(arrived_.get(), stream_));
  }

  ncclComm_t communicator_;
  cudaStream_t stream_;
  OwnedEvent written_ = make_event(), arrived_ = make_event();
};

/// One communicator on one stream, so operations run in the order of the calls, which is the same on all ranks. Kernels
/// of several communicators could start in different orders on different GPUs, and wait for each other for ever.
class NcclNetwork final : public Network {
 public:
  NcclNetwork(const World& world, const ncclUniqueId& id, bool shares_devices)
      : id_(id), rank_(world.rank()), ranks_(world.size()), shares_devices_(shares_devices) {}
  NcclNetwork(const NcclNetwork&) = delete;
  NcclNetwork& operator=(const NcclNetwork&) = delete;

  ~NcclNetwork() override {
    // This waits for peers, which a rank that fails alone must not do.
    if (communicator_ != nullptr && std::uncaught_exceptions() == 0) nccl().comm_destroy(communicator_);
  }

  void connect() override {
    ncclComm_t communicator = nullptr;
    check_nccl(nccl().comm_init_rank(&communicator, ranks_, id_, rank_), "start");
    communicator_ = communicator;
    sums_ = std::make_unique<NcclExchange>(communicator_, stream_.get());
  }

  std::unique_ptr<Exchange> make_exchange() override {
    return std::make_unique<NcclExchange>(communicator_, stream_.get());
  }

  void sum(std::span<std::int32_t> values, Stream stream) override {
    sums_->start_sum(values, stream);
    sums_->finish(stream);
  }

  void check_health() override {
    ncclResult_t status = ncclSuccess;
    check_nccl(nccl().comm_get_async_error(communicator_, &status), "tell its state");
    if (status != ncclInProgress) check_nccl(status, "transfer data");
  }

  bool is_stalled() override { return cudaStreamQuery(stream_.get()) == cudaErrorNotReady; }

  bool recordable() const override { return true; }

  void abandon() override {
    if (communicator_ != nullptr) nccl().comm_abort(std::exchange(communicator_, nullptr));
  }

  std::string describe() const override {
    int version = 0;
    check_nccl(nccl().get_version(&version), "tell its version");
    return fmt::format("nccl {}.{}{}", version / 10000, version / 100 % 100,
                       shares_devices_ ? " (over sockets, since ranks share a GPU)" : "");
  }

 private:
  ncclUniqueId id_;
  int rank_, ranks_;
  bool shares_devices_;
  OwnedStream stream_ = make_urgent_stream();
  ncclComm_t communicator_ = nullptr;
  std::unique_ptr<NcclExchange> sums_;
};

}  // namespace

std::unique_ptr<Network> make_nccl_network(const World& world, const Space& space) {
  const bool shares_devices = disguise_shared_devices(world, space);
  require_on_all_ranks(world, nccl().obstacle);
  ncclUniqueId id{};
  const ncclResult_t status = world.is_root() ? nccl().get_unique_id(&id) : ncclSuccess;
  if (status != ncclSuccess) cudaGetLastError();
  require_on_all_ranks(world, status == ncclSuccess ? "" : "cannot start NCCL: " + explain(status));
  world.broadcast(std::span(&id, 1));
  return std::make_unique<NcclNetwork>(world, id, shares_devices);
}

}  // namespace tessera::comm
