// Relaxed atomic operations on plain integers, on host and device. Each returns the old value.
#pragma once

#include <cstdint>

#include "core/numeric/math.hpp"

namespace tessera {

TESSERA_INLINE std::int32_t atomic_add(std::int32_t* target, std::int32_t value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(target, value);
#else
  return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
#endif
}

TESSERA_INLINE std::int64_t atomic_add(std::int64_t* target, std::int64_t value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(reinterpret_cast<unsigned long long*>(target), static_cast<unsigned long long>(value));
#else
  return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
#endif
}

/// For memory that other ranks have mapped.
TESSERA_INLINE std::int32_t atomic_add_across_ranks(std::int32_t* target, std::int32_t value) {
#ifdef __CUDA_ARCH__
  return atomicAdd_system(target, value);
#else
  return atomic_add(target, value);
#endif
}

/// Stores `value` if the target holds `expected`.
TESSERA_INLINE std::int32_t atomic_replace(std::int32_t* target, std::int32_t expected, std::int32_t value) {
#ifdef __CUDA_ARCH__
  return atomicCAS(target, expected, value);
#else
  __atomic_compare_exchange_n(target, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
#endif
}

TESSERA_INLINE std::int64_t atomic_max(std::int64_t* target, std::int64_t value) {
#ifdef __CUDA_ARCH__
  return atomicMax(reinterpret_cast<long long*>(target), static_cast<long long>(value));
#else
  std::int64_t old = __atomic_load_n(target, __ATOMIC_RELAXED);
  while (old < value && !__atomic_compare_exchange_n(target, &old, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  return old;
#endif
}

/// Adds one. Threads of a warp that name the same counter share one operation and get consecutive values.
TESSERA_INLINE std::int32_t atomic_increment(std::int32_t* counter) {
#ifdef __CUDA_ARCH__
  const unsigned peers = __match_any_sync(__activemask(), reinterpret_cast<std::uintptr_t>(counter));
  const int before = __popc(peers & ((1U << (threadIdx.x & 31)) - 1));
  const int first = before == 0 ? atomicAdd(counter, __popc(peers)) : 0;
  return __shfl_sync(peers, first, __ffs(static_cast<int>(peers)) - 1) + before;
#else
  return atomic_add(counter, 1);
#endif
}

}  // namespace tessera
