// Four floats in the vector registers that every processor has, as a number type for formulas.
#pragma once

#include <cstdint>

#include "core/numeric/math.hpp"

namespace tessera::cpu {

using Floats = float __attribute__((vector_size(16)));

/// Adds four 32-bit integers to four others, with wrapping.
TESSERA_INLINE void add_four_words(void* target, const void* source) {
  using FourWords = std::uint32_t __attribute__((vector_size(16)));
  FourWords sum, addend;
  __builtin_memcpy(&sum, target, sizeof sum);
  __builtin_memcpy(&addend, source, sizeof addend);
  sum += addend;
  __builtin_memcpy(target, &sum, sizeof sum);
}

struct Quad {
  Floats value;

  Quad() = default;
  explicit Quad(Floats values) : value(values) {}
  explicit Quad(float x) : value{x, x, x, x} {}
  friend TESSERA_INLINE Quad operator+(Quad a, Quad b) { return Quad(a.value + b.value); }
  friend TESSERA_INLINE Quad operator-(Quad a, Quad b) { return Quad(a.value - b.value); }
  friend TESSERA_INLINE Quad operator*(Quad a, Quad b) { return Quad(a.value * b.value); }
  friend TESSERA_INLINE Quad operator-(Quad a) { return Quad(-a.value); }
  friend TESSERA_INLINE Quad mul_add(Quad a, Quad b, Quad c) { return a * b + c; }
};

}  // namespace tessera::cpu
