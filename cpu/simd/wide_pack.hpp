// A pack's lanes in double precision.
#pragma once

#include <utility>

#include "cpu/simd/pack.hpp"

namespace tessera::cpu::TESSERA_INSTRUCTION_SET {

using Doubles [[gnu::vector_size(4 * width)]] = double;

/// The lanes of `a` and then of `b`, from lane `First` on, as many as `Lane` has.
template <int First, class Vector, int... Lane>
TESSERA_INLINE auto lanes_from(Vector a, Vector b, std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (First + Lane)...);
}

struct WidePack {
  Doubles low, high;

  WidePack() = default;
  TESSERA_INLINE WidePack(Doubles lower, Doubles upper) : low(lower), high(upper) {}
  TESSERA_INLINE explicit WidePack(double value) : low(value - Doubles{}), high(low) {}
  TESSERA_INLINE explicit WidePack(Pack pack) : low(half<0>(pack.lanes)), high(half<width / 2>(pack.lanes)) {}

  TESSERA_INLINE explicit operator Pack() const {
    using Half [[gnu::vector_size(2 * width)]] = float;
    return lanes_from<0>(__builtin_convertvector(low, Half), __builtin_convertvector(high, Half),
                         std::make_integer_sequence<int, width>());
  }

 private:
  template <int First>
  TESSERA_INLINE static Doubles half(Floats v) {
    return __builtin_convertvector(lanes_from<First>(v, v, std::make_integer_sequence<int, width / 2>()), Doubles);
  }
};

TESSERA_INLINE WidePack operator+(WidePack a, WidePack b) { return {a.low + b.low, a.high + b.high}; }
TESSERA_INLINE WidePack operator-(WidePack a, WidePack b) { return {a.low - b.low, a.high - b.high}; }
TESSERA_INLINE WidePack operator*(WidePack a, WidePack b) { return {a.low * b.low, a.high * b.high}; }
TESSERA_INLINE WidePack operator-(WidePack a) { return {-a.low, -a.high}; }
/// Differences that a float cannot tell from zero count as none.
TESSERA_INLINE Mask operator<(WidePack a, WidePack b) { return Pack(a - b) < Pack(0.0F); }

#if defined(__AVX512F__)
TESSERA_INLINE Doubles fused(Doubles a, Doubles b, Doubles c) { return _mm512_fmadd_pd(a, b, c); }
TESSERA_INLINE Doubles square_roots(Doubles x) { return _mm512_maskz_sqrt_pd(0xFF, x); }
#elif defined(__AVX2__) && defined(__FMA__)
TESSERA_INLINE Doubles fused(Doubles a, Doubles b, Doubles c) { return _mm256_fmadd_pd(a, b, c); }
TESSERA_INLINE Doubles square_roots(Doubles x) { return _mm256_sqrt_pd(x); }
#else
TESSERA_INLINE Doubles fused(Doubles a, Doubles b, Doubles c) { return a * b + c; }
TESSERA_INLINE Doubles square_roots(Doubles x) { return Doubles{__builtin_sqrt(x[0]), __builtin_sqrt(x[1])}; }
#endif

TESSERA_INLINE WidePack mul_add(WidePack a, WidePack b, WidePack c) {
  return {fused(a.low, b.low, c.low), fused(a.high, b.high, c.high)};
}
TESSERA_INLINE WidePack inverse_sqrt(WidePack x) { return {1.0 / square_roots(x.low), 1.0 / square_roots(x.high)}; }

}  // namespace tessera::cpu::TESSERA_INSTRUCTION_SET
