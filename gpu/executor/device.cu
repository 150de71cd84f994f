#include <algorithm>
#include <cstdlib>
#include <cub/device/device_scan.cuh>
#include <string>

#include "comm/mpi/watchdog.hpp"
#include "gpu/executor/device.cuh"

namespace tessera::gpu {
namespace {

constexpr std::size_t bounce_bytes = std::size_t{1} << 22;

// Copies and clears by a kernel, since a graph's copy and memset nodes have more latency.
__global__ void copy_kernel(std::int32_t* target, const std::int32_t* source, std::size_t count) {
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    target[i] = source != nullptr ? source[i] : 0;
  }
}

}  // namespace

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags));
  return Event(event);
}

PinnedBytes make_pinned(std::size_t bytes) {
  void* raw = nullptr;
  check(cudaMallocHost(&raw, bytes));
  return PinnedBytes(raw);
}

Device::Device(Transport& transport, int simulations)
    : transport_(transport), is_shared_(simulations > 1), bounce_(make_pinned(bounce_bytes)) {
  int device = 0, lowest = 0, highest = 0;
  check(cudaGetDevice(&device));
  check(cudaGetDeviceProperties(&properties_, device));
  if (const char* kib = std::getenv("TESSERA_SHARED_KIB")) {
    const std::size_t cap = 1024 * std::stoul(kib);
    properties_.sharedMemPerBlockOptin = std::min(properties_.sharedMemPerBlockOptin, cap);
    properties_.sharedMemPerMultiprocessor = std::min(properties_.sharedMemPerMultiprocessor, cap);
  }
  // Half as many again as its share, since the others spend part of their steps in short kernels.
  const int multiprocessors = properties_.multiProcessorCount;
  properties_.multiProcessorCount = std::min(divide_up(3 * multiprocessors, 2 * simulations), multiprocessors);
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  for (int number = 0; number < static_cast<int>(streams_.size()); ++number) {
    cudaStream_t stream = nullptr;
    const int priority = lesser(highest + streams::place_in_line(number), lowest);  // smaller is more urgent
    check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority));
    streams_[number].stream.reset(stream);
    streams_[number].reached = make_event();
  }
}

void Device::exclusive_scan(const std::int32_t* counts, std::int32_t* offsets, int count) {
  if (count <= 0) return;
  OperationLog::count(Operation::launch);
  DeviceArray<std::byte>& scratch = streams_[current_].scratch;
  std::size_t bytes = 0;
  check(cub::DeviceScan::ExclusiveSum(nullptr, bytes, counts, offsets, count, stream()));
  if (scratch.reserve(bytes)) forget();
  check(cub::DeviceScan::ExclusiveSum(scratch.data(), bytes, counts, offsets, count, stream()));
}

void Device::replay(int key, const std::function<void()>& work) {
  // The work first runs without a graph, since it may have to allocate, and since it may never recur.
  Recording& recording = recordings_[key];
  const int runs = std::exchange(recording.runs, lesser(recording.runs + 1, 2));
  if (runs == 0) return work();
  if (runs == 1) record(recording, work);
  const comm::BlockingCall limited;  // the queue may be full of work that waits for a network
  check(cudaGraphLaunch(recording.graph.get(), stream()));
}

void Device::record_ahead(int key, const std::function<void()>& work) {
  Recording& recording = recordings_[key];
  if (!recording.graph) return;
  record(recording, work);
  recording.runs = 2;
}

void Device::record(Recording& recording, const std::function<void()>& work) {
  cudaGraph_t captured = nullptr;
  check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal));
  recording_ = true;
  work();
  recording_ = false;
  check(cudaStreamEndCapture(stream(), &captured));
  const Owned<cudaGraph_t, cudaGraphDestroy> graph(captured);
  if (recording.graph) {
    cudaGraphExecUpdateResultInfo result{};
    if (cudaGraphExecUpdate(recording.graph.get(), captured, &result) == cudaSuccess) return;
    cudaGetLastError();  // its shape has changed
  }
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiateWithFlags(&executable, captured, cudaGraphInstantiateFlagUseNodePriority));
  recording.graph.reset(executable);
}

void Device::forget() {
  for (auto& [key, recording] : recordings_) recording.runs = 0;
}

double Device::time(const std::function<void()>& work) {
  const Event start = make_event(cudaEventDefault), stop = make_event(cudaEventDefault);
  check(cudaEventRecord(start.get(), stream()));
  work();
  check(cudaEventRecord(stop.get(), stream()));
  wait();
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()));
  return 1e-3 * milliseconds;
}

std::int64_t Device::bytes_in_use() const {
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  return static_cast<std::int64_t>(total - free);
}

void Device::order(int before, int after) {
  OperationLog::count(Operation::stream_order);
  check(cudaEventRecord(streams_[before].reached.get(), streams_[before].stream.get()));
  check(cudaStreamWaitEvent(streams_[after].stream.get(), streams_[before].reached.get()));
}

const Device::KernelFacts& Device::facts_of(const void* kernel) {
  const auto [known, is_new] = kernel_facts_.try_emplace(kernel);
  if (is_new) {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel));
    // Each of a multiprocessor's four schedulers has a quarter of the registers, and gives them out eight at a time.
    constexpr int schedulers = 4, granule = 8;
    const int per_warp = divide_up(std::max(attributes.numRegs, 1), granule) * granule * warp_size;
    known->second = {attributes.ptxVersion >= 90,
                     std::min(properties_.regsPerMultiprocessor / schedulers / per_warp * schedulers,
                              properties_.maxThreadsPerMultiProcessor / warp_size)};
  }
  return known->second;
}

void Device::allow_shared(const void* kernel, std::size_t bytes) {
  if (allowed_shared_[kernel] >= bytes) return;
  // The limit belongs to the process, so it is raised all the way: another executor may rely on it too.
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel));
  const std::size_t most = properties_.sharedMemPerBlockOptin - attributes.sharedSizeBytes;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(most)));

  allowed_shared_[kernel] = most;
}

void Device::copy_words(std::int32_t* target, const std::int32_t* source, std::size_t count) {
  constexpr std::size_t threads = 256;
  const std::size_t most = 16 * static_cast<std::size_t>(properties_.multiProcessorCount);
  launch(copy_kernel, static_cast<int>(lesser(divide_up(count, threads), most)), threads, 0, target, source, count);
}

// Through pinned memory, so that the only blocking call is the transport's wait, which has a time limit.
void Device::download_bytes(void* target, const void* source, std::size_t bytes) {
  if (bytes == 0) wait();
  for (std::size_t done = 0; done < bytes; done += bounce_bytes) {
    const std::size_t size = lesser(bounce_bytes, bytes - done);
    check(cudaMemcpyAsync(bounce_.get(), static_cast<const std::byte*>(source) + done, size, cudaMemcpyDeviceToHost,
                          stream()));
    wait();
    std::memcpy(static_cast<std::byte*>(target) + done, bounce_.get(), size);
  }
}

}  // namespace tessera::gpu
