// Finds the atoms near a cluster.
#pragma once

#include "cpu/pair_kernels.hpp"
#include "cpu/simd/pack.hpp"

namespace tessera::cpu::TESSERA_INSTRUCTION_SET {

/// For each byte, the positions of its set bits and their number.
struct SetBits {
  alignas(16) std::uint16_t positions[256][8];
  std::uint8_t count[256];
};

inline constexpr SetBits set_bits = [] {
  SetBits table{};
  for (int byte = 0; byte < 256; ++byte) {
    for (std::uint16_t bit = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) table.positions[byte][table.count[byte]++] = bit;
    }
  }
  return table;
}();

/// Appends first + l for each bit l that is set. May write up to a row beyond the new end.
TESSERA_INLINE std::uint16_t* append_lanes(std::uint16_t* end, int first, unsigned bits) {
  using Eight [[gnu::vector_size(16)]] = std::uint16_t;
  TESSERA_UNROLL
  for (int lane = 0; lane < width; lane += 8) {
    const unsigned byte = bits >> lane & 255;
    store(end, load<Eight>(set_bits.positions[byte]) + static_cast<std::uint16_t>(first + lane));
    end += set_bits.count[byte];
  }
  return end;
}

inline int search(const Float3* cluster, int cluster_atoms, float radius, Columns atoms, int first, int last,
                  std::uint16_t* found) {
  Vec3<Pack> own[cluster_size];
  for (int i = 0; i < cluster_size; ++i) own[i] = broadcast(cluster[i < cluster_atoms ? i : 0]);
  const Pack radius2(radius * radius);
  std::uint16_t* end = found;
  for (int j = first; j < last; j += width) {
    const Vec3<Pack> row{load<Floats>(atoms.x + j), load<Floats>(atoms.y + j), load<Floats>(atoms.z + j)};
    Pack least = norm2(row - own[0]);
    TESSERA_UNROLL
    for (int i = 1; i < cluster_size; ++i) least = lesser(least, norm2(row - own[i]));
    end = append_lanes(end, j, lane_bits(least < radius2));
  }
  while (end > found && end[-1] >= last) --end;
  return static_cast<int>(end - found);
}

}  // namespace tessera::cpu::TESSERA_INSTRUCTION_SET
