// Device memory, shared through CUDA IPC.
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <cuda/std/chrono>

#include "comm/cuda/pattern_kernel.hpp"
#include "comm/cuda/stream.hpp"
#include "comm/cuda_check.hpp"
#include "comm/memory/space.hpp"
#include "comm/mpi/watchdog.hpp"

namespace tessera::comm {
namespace {

constexpr int nobody = -1;

__device__ std::int64_t nanoseconds() {
  const auto now = cuda::std::chrono::system_clock::now().time_since_epoch();
  return cuda::std::chrono::duration_cast<cuda::std::chrono::nanoseconds>(now).count();
}

/// One warp, so that waiting leaves the device to other streams. A time-out names the late rank in host memory and
/// stops the device, since what follows would compute from stale data. A probe expects that, and goes on.
__global__ void meet_kernel(Meeting meeting, Meet what, std::int64_t limit_ns, volatile int* late_rank, bool on_trial) {
  Round round = *meeting.round;
  if (what != Meet::await) {
    ++round;
    __syncthreads();
    if (threadIdx.x == 0) *meeting.round = round;
    for (int p = threadIdx.x; p < meeting.peer_count; p += blockDim.x) signal_peer(meeting, meeting.peers[p], round);
    __syncthreads();
  }
  if (what == Meet::signal) return;
  const std::int64_t begin = nanoseconds();
  for (int p = threadIdx.x; p < meeting.peer_count; p += blockDim.x) {
    const Peer peer = meeting.peers[p];
    while (!has_signalled(peer, round)) {
      if (nanoseconds() - begin <= limit_ns || has_signalled(peer, round)) continue;
      *late_rank = static_cast<int>(peer.rank);
      __threadfence_system();
      if (on_trial) break;
      __trap();
    }
  }
}

__global__ void move_kernel(Move move) {
  move(std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x, std::int64_t{gridDim.x} * blockDim.x);
}

/// For a failure that the caller may get over: the next launch must not report it again.
cudaError_t forgetting(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
  return status;
}

class DeviceSpace final : public Space {
 public:
  DeviceSpace() : late_rank_(allocate_staging(sizeof(int))) {
    check(cudaGetDevice(&device_));
    *late_rank() = nobody;
    // Loading a kernel at its first launch would wait for kernels that are waiting for peers.
    cudaFuncAttributes unused{};
    check(cudaFuncGetAttributes(&unused, meet_kernel));
    check(cudaFuncGetAttributes(&unused, move_kernel));
    load_pattern_kernel();
  }
  /// If someone else saw the device stop, their exception passes through here without knowing the cause.
  ~DeviceSpace() override { fail_if_timed_out(); }

  Block allocate(std::size_t bytes) override {
    void* data = nullptr;
    check(forgetting(cudaMalloc(&data, bytes)));
    return {static_cast<std::byte*>(data), [](std::byte* block) { cudaFree(block); }};
  }

  Block allocate_staging(std::size_t bytes) override {
    void* data = nullptr;
    check(cudaMallocHost(&data, bytes));
    return {static_cast<std::byte*>(data), [](std::byte* block) { cudaFreeHost(block); }};
  }

  SharedBlock allocate_shared(std::size_t bytes) override {
    // Smaller allocations share a page, and IPC maps whole pages.
    constexpr std::size_t page = std::size_t{2} << 20;
    SharedBlock shared{allocate(round_up(bytes, page))};
    check(cudaMemsetAsync(shared.block.get(), 0, bytes, own_stream_.get()));
    synchronize(own_stream_.get());
    cudaIpcMemHandle_t handle{};
    check(forgetting(cudaIpcGetMemHandle(&handle, shared.block.get())));
    static_assert(sizeof handle == sizeof(Handle));
    std::memcpy(shared.handle.data(), &handle, sizeof handle);
    return shared;
  }

  Block map(const Handle& handle) override {
    cudaIpcMemHandle_t theirs{};
    std::memcpy(&theirs, handle.data(), sizeof theirs);
    void* data = nullptr;
    check(forgetting(cudaIpcOpenMemHandle(&data, theirs, cudaIpcMemLazyEnablePeerAccess)));
    return {static_cast<std::byte*>(data), [](std::byte* mapped) {
              cudaDeviceSynchronize();  // as freeing does
              cudaIpcCloseMemHandle(mapped);
            }};
  }

  void upload(std::byte* target, std::span<const std::byte> bytes) override {
    copy(target, bytes, own_stream_.get());
    synchronize(own_stream_.get());
  }

  void copy(std::byte* target, std::span<const std::byte> bytes, Stream stream) override {
    check(cudaMemcpyAsync(target, bytes.data(), bytes.size(), cudaMemcpyDefault, as_cuda(stream)));
  }

  void meet(const Meeting& meeting, Meet what, Stream stream) override {
    const std::chrono::nanoseconds limit = trial_limit_.value_or(wait_limit());
    meet_kernel<<<1, 32, 0, as_cuda(stream)>>>(meeting, what, limit.count(), late_rank(), trial_limit_.has_value());
    check(cudaGetLastError());
  }

  void move(const Move& move, Stream stream) override {
    constexpr std::int64_t block_size = 128, most_blocks = 2048;
    if (move.width == 0) return;
    const auto blocks = static_cast<unsigned>(std::min((move.units() - 1) / block_size + 1, most_blocks));
    move_kernel<<<blocks, block_size, 0, as_cuda(stream)>>>(move);
    check(cudaGetLastError());
  }

  bool is_idle(Stream stream) override { return is_done(cudaStreamQuery(as_cuda(stream))); }

  void synchronize(Stream stream) override { check(cudaStreamSynchronize(as_cuda(stream))); }

  bool has_happened(void* event) override { return is_done(cudaEventQuery(static_cast<cudaEvent_t>(event))); }
  void synchronize_event(void* event) override { check(cudaEventSynchronize(static_cast<cudaEvent_t>(event))); }

  Stream own_stream() override { return own_stream_.get(); }
  void run(const Pattern& pattern, Stream stream) override { launch_pattern_kernel(pattern, stream); }
  void set_trial_limit(std::optional<std::chrono::milliseconds> limit) override { trial_limit_ = limit; }
  void attach_thread() override { check(cudaSetDevice(device_)); }

  std::optional<int> take_late_rank() override {
    const int rank = *late_rank();
    *late_rank() = nobody;
    return rank == nobody ? std::nullopt : std::optional(rank);
  }

  /// Asks the library that is loaded, which may not be the one whose headers the build saw.
  bool known_to_mpi() const override {
    const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
    return query != nullptr && query() == 1;
  }

  std::string location() const override {
    std::array<char, 32> bus_id{};
    check(cudaDeviceGetPCIBusId(bus_id.data(), static_cast<int>(bus_id.size()), device_));
    return bus_id.data();
  }

  bool has_atomics_on(const std::string& other_location) const override {
    if (other_location == location()) return true;
    int other = 0, supported = 0;
    return forgetting(cudaDeviceGetByPCIBusId(&other, other_location.c_str())) == cudaSuccess &&
           forgetting(cudaDeviceGetP2PAttribute(&supported, cudaDevP2PAttrNativeAtomicSupported, device_, other)) ==
               cudaSuccess &&
           supported != 0;
  }

 private:
  volatile int* late_rank() const { return reinterpret_cast<volatile int*>(late_rank_.get()); }
  void fail_if_timed_out() const {
    if (const int rank = *late_rank(); rank != nobody && !trial_limit_) fail_waiting_for(rank);
  }
  /// For the answer to a query of a stream or an event.
  bool is_done(cudaError_t status) const {
    forgetting(status);
    fail_if_timed_out();
    if (status != cudaErrorNotReady) check(status);
    return status == cudaSuccess;
  }

  int device_ = 0;
  std::optional<std::chrono::milliseconds> trial_limit_;
  OwnedStream own_stream_ = make_urgent_stream();
  Block late_rank_;  // pinned, so the device writes to it directly
};

}  // namespace

std::unique_ptr<Space> make_device_space() { return std::make_unique<DeviceSpace>(); }

}  // namespace tessera::comm
