// Elementary functions of the formulas, for packs.
#pragma once

#include "cpu/simd/pack.hpp"

namespace tessera::cpu::TESSERA_INSTRUCTION_SET {

TESSERA_INLINE bool any(Mask mask) { return lane_bits(mask) != 0; }
TESSERA_INLINE bool all(Mask mask) { return everywhere(mask); }

TESSERA_INLINE Pack reciprocal(Pack x) { return 1.0F / x.lanes; }

/// For x from -126 to 127.
TESSERA_INLINE Pack power_of_two(Pack x) {
  const Pack rounder(0x1.8p23F), shifted = x + rounder, rest = Pack(0.693147181F) * (x - (shifted - rounder));
  constexpr float taylor[] = {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1, 1};
  Pack sum(1.0F / 5040);
  TESSERA_UNROLL
  for (const float coefficient : taylor) sum = mul_add(sum, rest, Pack(coefficient));
  return sum * Pack(Floats((Words(shifted.lanes) + 127) << 23));
}

}  // namespace tessera::cpu::TESSERA_INSTRUCTION_SET
