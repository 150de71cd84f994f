// The GPU's executor. `cpu/executor/host.hpp` documents the members that the two share.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "comm/cuda_check.hpp"
#include "comm/operation_log.hpp"
#include "comm/transport.hpp"
#include "core/numeric/exact_sum.hpp"
#include "domain/atoms/streams.hpp"
#include "gpu/executor/block.cuh"
#include "gpu/executor/bundle.cuh"
#include "gpu/executor/item_kernels.cuh"

namespace tessera::gpu {

template <class Handle, cudaError_t (*Destroy)(Handle)>
struct Destroyer {
  void operator()(Handle handle) const noexcept { Destroy(handle); }
};

/// Owns a CUDA handle or allocation.
template <class Handle, cudaError_t (*Destroy)(Handle)>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Handle, Destroy>>;

using Event = Owned<cudaEvent_t, cudaEventDestroy>;
Event make_event(unsigned flags = cudaEventDisableTiming);

using PinnedBytes = Owned<void*, cudaFreeHost>;
PinnedBytes make_pinned(std::size_t bytes);

template <class T>
class DeviceArray {
 public:
  bool reserve(std::size_t size) {
    if (size <= capacity_) return false;
    capacity_ = capacity_ == 0 ? size : size + size / 8;
    data_.reset();
    void* raw = nullptr;
    check(cudaMalloc(&raw, capacity_ * sizeof(T)));
    data_.reset(raw);
    return true;
  }
  T* data() const { return static_cast<T*>(data_.get()); }
  std::size_t capacity() const { return capacity_; }

 private:
  Owned<void*, cudaFree> data_;
  std::size_t capacity_ = 0;
};

class Device {
 public:
  template <class T>
  using Array = DeviceArray<T>;

  /// Uses the current device. Waits go through the transport, which knows when a peer is overdue.
  /// `simulations` is the number that run side by side on the device, each with an executor of its own.
  explicit Device(Transport& transport, int simulations = 1);

  /// Enqueues a kernel on the current stream. An empty grid is normal, and does nothing.
  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), int blocks, int threads, std::size_t shared_bytes,
              const Arguments&... arguments) {
    if (blocks <= 0) return;
    OperationLog::count(Operation::launch);
    if (shared_bytes > 0) allow_shared(reinterpret_cast<const void*>(kernel), shared_bytes);
    kernel<<<blocks, threads, shared_bytes, stream()>>>(arguments...);
    check(cudaGetLastError());
  }

  /// As `launch`, for a kernel that keeps the rules of `core/numeric/early_start.hpp`. On a shared device it starts
  /// in its turn, since its waiting blocks would take room from the other simulations.
  template <class... Parameters, class... Arguments>
  void launch_early(void (*kernel)(Parameters...), int blocks, int threads, std::size_t shared_bytes,
                    const Arguments&... arguments) {
    if (!recording_ || is_shared_ || blocks <= 0 || !facts_of(reinterpret_cast<const void*>(kernel)).can_await) {
      return launch(kernel, blocks, threads, shared_bytes, arguments...);
    }
    if (shared_bytes > 0) allow_shared(reinterpret_cast<const void*>(kernel), shared_bytes);
    cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t configuration{dim3(blocks), dim3(threads), shared_bytes, stream(), &early, 1};
    check(cudaLaunchKernelEx(&configuration, kernel, arguments...));
  }

  template <class Body>
  void for_each(int count, Body body) {
    const int threads = threads_for(count);
    if (StartsInTurn<Body>) return launch(each_item<Body>, divide_up(count, threads), threads, 0, count, body);
    launch_early(each_item<Body>, divide_up(count, threads), threads, 0, count, body);
  }

  template <int N, class Body>
  void sum(int count, ExactSum* totals, Body body) {
    const int threads = threads_for(count);
    launch(sum_items<N, Body>, lesser(divide_up(count, threads), 8 * properties_.multiProcessorCount), threads, 0,
           count, totals, body);
  }

  template <class Body>
  void for_each_in_segments(int segments, const std::int32_t* first, Body body) {
    const int parts = parts_for(segments);
    launch(each_in_segment<Body>, segments * parts, segment_threads, 0, first, parts, body);
  }

  template <class Body>
  void select_in_segments(int segments, const std::int32_t* first, Body body) {
    constexpr int many = 4 * segment_threads;
    if (parts_for(segments) > 1) return launch(select_in_segment<many, Body>, segments, many, 0, first, body);
    launch(select_in_segment<segment_threads, Body>, segments, segment_threads, 0, first, body);
  }

  template <class Body>
  void sort_segments(int segments, const std::int32_t* first, Body body) {
    const int parts = parts_for(segments);
    launch(sort_segment<Body>, segments * parts, sort_threads, 0, first, parts, body);
  }

  template <class Body>
  void for_each_bundle(int groups, int lines, int length, const Body& body) {
    const BundleShape shape = bundle_shape(lines, length, properties_.sharedMemPerBlockOptin);
    launch(each_bundle<Body>, groups * shape.per_group, bundle_threads, shape.bytes, shape, body);
  }

  /// Scratch that is too large for shared memory lies in global memory. The first call allocates that, even if it has
  /// no items, so later ones can be recorded.
  template <class Body>
  void for_each_block(int count, BlockShape shape, Body body) {
    const int threads = block_threads(shape.width);
    const std::size_t bytes = divide_up(shape.scratch_bytes, alignof(double)) * alignof(double);
    if (bytes <= properties_.sharedMemPerBlockOptin) return launch(each_block<Body>, count, threads, bytes, body);
    const int most = properties_.multiProcessorCount;
    if (block_scratch_.reserve(most * bytes)) forget();
    launch(each_large_block<Body>, lesser(count, most), threads, 0, count, block_scratch_.data(), bytes, body);
  }

  void exclusive_scan(const std::int32_t* counts, std::int32_t* offsets, int count);

  template <class T>
  void zero(T* target, std::size_t count) {
    static_assert(sizeof(T) % sizeof(std::int32_t) == 0);
    copy_words(reinterpret_cast<std::int32_t*>(target), nullptr, count * (sizeof(T) / sizeof(std::int32_t)));
  }

  template <class T>
  void copy(T* target, const T* source, std::size_t count) {
    static_assert(sizeof(T) % sizeof(std::int32_t) == 0);
    copy_words(reinterpret_cast<std::int32_t*>(target), reinterpret_cast<const std::int32_t*>(source),
               count * (sizeof(T) / sizeof(std::int32_t)));
  }

  template <class T>
  void upload(T* target, std::span<const T> values) {
    if (values.empty()) return;
    OperationLog::count(Operation::launch);
    check(cudaMemcpyAsync(target, values.data(), values.size_bytes(), cudaMemcpyHostToDevice, stream()));
  }

  template <class T>
  T* upload(Array<T>& target, const std::vector<T>& values) {
    target.reserve(values.size());
    upload(target.data(), std::span(values));
    return target.data();
  }

  template <class T>
  std::vector<T> download(const T* source, std::size_t count) {
    std::vector<T> values(count);
    download_bytes(values.data(), source, count * sizeof(T));
    return values;
  }

  static std::shared_ptr<void> allocate_on_host(std::size_t bytes) { return make_pinned(bytes); }

  void wait() {
    OperationLog::count(Operation::wait);
    transport_.wait(stream());
  }
  void wait_for(const Event& event) {
    OperationLog::count(Operation::wait);
    transport_.wait_for_event(event.get());
  }
  cudaStream_t stream() const { return streams_[current_].stream.get(); }

  template <class Work>
  void fork(int number, Work&& work) {
    order(current_, number);
    resume(number, work);
  }

  template <class Work>
  void resume(int number, Work&& work) {
    const int outer = std::exchange(current_, number);
    work();
    current_ = outer;
  }

  void join(int number) { order(number, current_); }

  void replay(int key, const std::function<void()>& work);
  void record_ahead(int key, const std::function<void()>& work);
  void forget();
  double time(const std::function<void()>& work);
  std::int64_t bytes_in_use() const;

  /// With this simulation's share of the multiprocessors, and the shared memory that TESSERA_SHARED_KIB allows.
  const cudaDeviceProp& properties() const { return properties_; }
  bool is_shared() const { return is_shared_; }
  /// Whether no other simulation shares the device, and that many blocks reach most of its multiprocessors.
  bool is_filled_by(int blocks) const { return !is_shared_ && 4 * blocks >= 3 * properties_.multiProcessorCount; }
  /// The warps of a kernel that a multiprocessor has registers and slots for.
  template <class... Parameters>
  int resident_warps(void (*kernel)(Parameters...)) {
    return facts_of(reinterpret_cast<const void*>(kernel)).resident_warps;
  }

 private:
  struct StreamState {
    Owned<cudaStream_t, cudaStreamDestroy> stream;
    Event reached;
    DeviceArray<std::byte> scratch;
  };

  struct KernelFacts {
    /// Whether its code has the wait of `core/numeric/early_start.hpp`, which that for older GPUs lacks on any device.
    bool can_await;
    int resident_warps;
  };

  struct Recording {
    Owned<cudaGraphExec_t, cudaGraphExecDestroy> graph;  // an outdated one is quicker to update than to make anew
    int runs = 0;                                        // since the last `forget`, up to two
  };

  void record(Recording& recording, const std::function<void()>& work);
  /// Small launches are bound by latency, and spread over more multiprocessors in small blocks. A lone warp also
  /// finds registers beside the pair kernel's blocks, where two might have to wait for one of them to end.
  int threads_for(int count) const {
    return count <= warp_size ? warp_size : count < 256 * properties_.multiProcessorCount ? 64 : 128;
  }
  /// The blocks that share a segment. Few segments are long ones, since patches are wide in a small cell.
  int parts_for(int segments) const {
    return std::clamp(properties_.multiProcessorCount / std::max(segments, 1), 1, 8);
  }
  void order(int before, int after);
  const KernelFacts& facts_of(const void* kernel);
  void allow_shared(const void* kernel, std::size_t bytes);
  /// A null source gives zeros.
  void copy_words(std::int32_t* target, const std::int32_t* source, std::size_t count);
  void download_bytes(void* target, const void* source, std::size_t bytes);

  Transport& transport_;
  bool is_shared_;
  cudaDeviceProp properties_{};
  std::array<StreamState, streams::count> streams_;
  int current_ = 0;
  bool recording_ = false;
  PinnedBytes bounce_;
  DeviceArray<std::byte> block_scratch_;
  std::map<const void*, std::size_t> allowed_shared_;
  std::map<const void*, KernelFacts> kernel_facts_;
  std::map<int, Recording> recordings_;
};

}  // namespace tessera::gpu
