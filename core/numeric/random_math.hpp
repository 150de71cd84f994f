// The scalar arithmetic of random numbers. Vector packs overload these functions in their own namespace.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/numeric/math.hpp"

namespace tessera {

template <class Word>
struct WideProduct {
  Word high, low;
};

TESSERA_INLINE constexpr WideProduct<std::uint32_t> wide_product(std::uint32_t a, std::uint32_t b) {
  const std::uint64_t product = std::uint64_t{a} * b;
  return {static_cast<std::uint32_t>(product >> 32), static_cast<std::uint32_t>(product)};
}

/// The word read in two's complement.
TESSERA_INLINE float signed_value(std::uint32_t word) { return static_cast<float>(static_cast<std::int32_t>(word)); }

// Within about 1e-6, for x in (0, 1] and angles in [-pi, pi].
#ifdef __CUDA_ARCH__
TESSERA_INLINE float fast_log(float x) { return __logf(x); }
TESSERA_INLINE float fast_sin(float angle) { return __sinf(angle); }
TESSERA_INLINE float fast_cos(float angle) { return __cosf(angle); }
#else
TESSERA_INLINE float fast_log(float x) { return std::log(x); }
TESSERA_INLINE float fast_sin(float angle) { return std::sin(angle); }
TESSERA_INLINE float fast_cos(float angle) { return std::cos(angle); }
#endif

}  // namespace tessera
