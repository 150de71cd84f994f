// Collectives of a full warp.
#pragma once

#include <cstdint>

#include "gpu/executor/item_kernels.cuh"

namespace tessera::gpu {

__device__ inline int lane_index() { return threadIdx.x % warp_size; }
__device__ inline int warp_index() { return threadIdx.x / warp_size; }
/// The same, in a way that tells the compiler that loops from it do not diverge.
__device__ inline int uniform_warp_index() { return __shfl_sync(all_lanes, warp_index(), 0); }

/// How many of the lanes in `mask` come before this one.
__device__ inline int lanes_before(unsigned mask) { return __popc(mask & ((1U << lane_index()) - 1)); }

template <class T, class Combine>
__device__ T warp_reduce(T value, Combine combine) {
#pragma unroll
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(all_lanes, value, distance));
  }
  return value;
}

__device__ inline int warp_sum(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(all_lanes, value);
#else
  return warp_reduce(value, [](int a, int b) { return a + b; });
#endif
}

__device__ inline int warp_max(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(all_lanes, value);
#else
  return warp_reduce(value, [](int a, int b) { return max(a, b); });
#endif
}

/// The sum over the lanes before this one.
__device__ inline int warp_sum_before(int value) {
  int sum = value;
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const int earlier = __shfl_up_sync(all_lanes, sum, distance);
    if (lane_index() >= distance) sum += earlier;
  }
  return sum - value;
}

/// Calls visit(k) for each set bit k, from the highest down.
template <class Visit>
__device__ __forceinline__ void for_each_bit(unsigned bits, Visit visit) {
  while (bits != 0) {
    const int k = 31 - __clz(bits);
    bits ^= 1U << k;
    visit(k);
  }
}

/// Adds to a 32-bit sum. Returns the multiple of 2^32 that the sum has lost by wrapping, which is nearly always zero.
__device__ inline std::int64_t add_and_carry(std::int32_t* sum, std::int64_t value) {
  const std::int64_t total = atomicAdd(sum, static_cast<std::int32_t>(value)) + value;
  return total - static_cast<std::int32_t>(total);
}

/// Hands out a block's next item to a whole warp.
__device__ inline int warp_take(int* counter) {
  return __shfl_sync(all_lanes, lane_index() == 0 ? atomicAdd(counter, 1) : 0, 0);
}

}  // namespace tessera::gpu
