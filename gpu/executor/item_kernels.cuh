// The kernels behind the executor's loops over items and over segments of items.
#pragma once

#include <cstdint>
#include <cub/block/block_scan.cuh>

#include "core/numeric/early_start.hpp"
#include "core/numeric/exact_sum.hpp"

namespace tessera::gpu {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = ~0U;
inline constexpr int segment_threads = 128, sort_threads = 256;

/// A loop body with this member never starts early. That suits one which follows a long kernel: its blocks would take
/// room from the other streams for as long as they waited. It also suits one which follows the integrator on another
/// stream: CUDA would then start the integrator in its turn, and that loses more.
template <class Body>
concept StartsInTurn = Body::starts_in_turn;

template <class Body>
__global__ void __launch_bounds__(128, 4) each_item(int count, const __grid_constant__ Body body) {
  if constexpr (!AwaitsEarlierKernels<Body>) await_earlier_kernels();
  if (const unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count) body(static_cast<int>(i));
}

template <int N, class Body>
__global__ void sum_items(int count, ExactSum* totals, const __grid_constant__ Body body) {
  Tally<N> tally{totals};
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    body(static_cast<int>(i), tally);
  }
  tally.flush();
}

/// Here and in `sort_segment`, `parts` consecutive blocks share a segment.
template <class Body>
__global__ void each_in_segment(const std::int32_t* first, int parts, const __grid_constant__ Body body) {
  const int segment = blockIdx.x / parts, end = first[segment + 1];
  const int place = blockIdx.x % parts * segment_threads + threadIdx.x;
  for (int i = first[segment] + place; i < end; i += parts * segment_threads) body(segment, i);
}

template <int Threads, class Body>
__global__ void __launch_bounds__(Threads)
    select_in_segment(const std::int32_t* first, const __grid_constant__ Body body) {
  using Scan = cub::BlockScan<int, Threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  const int segment = blockIdx.x, end = first[segment + 1];
  int total = 0;
  for (int start = first[segment]; start < end; start += Threads) {
    const int i = start + threadIdx.x;
    const bool kept = i < end && body.keeps(segment, i);
    int slot = 0, count = 0;
    Scan(storage).ExclusiveSum(kept, slot, count);
    if (kept) body.place(i, total + slot);
    total += count;
    __syncthreads();
  }
  if (threadIdx.x == 0) body.finish(segment, total);
}

/// Ranks each key by counting the smaller ones. A patch holds a few hundred atoms, where that beats a radix sort, and
/// it needs no capacity.
template <class Body>
__global__ void sort_segment(const std::int32_t* first, int parts, const __grid_constant__ Body body) {
  __shared__ std::uint64_t keys[sort_threads];
  const int segment = blockIdx.x / parts, begin = first[segment], end = first[segment + 1];
  for (int start = begin + blockIdx.x % parts * sort_threads; start < end; start += parts * sort_threads) {
    const int i = start + threadIdx.x;
    const std::uint64_t key = i < end ? body.key(i) : 0;
    int smaller = 0;
    for (int tile = begin; tile < end; tile += sort_threads) {
      const int size = lesser(sort_threads, end - tile);
      __syncthreads();
      if (threadIdx.x < size) keys[threadIdx.x] = tile == start ? key : body.key(tile + threadIdx.x);
      __syncthreads();
      if (i >= end) continue;
#pragma unroll 8
      for (int k = 0; k < size; ++k) smaller += keys[k] < key;
    }
    if (i < end) body.place(i, begin + smaller);
  }
}

}  // namespace tessera::gpu
