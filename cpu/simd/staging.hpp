// Between a rank's atoms and a list's copies of them.
#pragma once

#include <cstddef>

#include "cpu/pair_kernels.hpp"
#include "cpu/simd/transpose.hpp"

namespace tessera::cpu::TESSERA_INSTRUCTION_SET {

/// `staged_position` before its scale, along one axis. `images` holds each lane's code.
TESSERA_INLINE Pack staged_counts(std::uint32_t centre, Words images, int axis, Pack position_bits) {
  const Ints quarter_cells = Ints(images << (28 - 4 * axis)) >> 28;
  const Ints rest = Ints(Words(position_bits.lanes) - centre - (Words(quarter_cells) << 30));
  return mul_add(Pack(0x1p30F), __builtin_convertvector(quarter_cells, Floats), __builtin_convertvector(rest, Floats));
}

[[gnu::flatten]] inline void stage(const Scene& scene, int patch, float charge_scale, const Slot* slots, int count,
                                   StagedAtom* atoms) {
  static_assert(offsetof(Slot, image) == 4 && sizeof(Slot) == 8);
  const Triangular<float>& s = scene.frame->cutoffs;
  const Triangular<Pack> scale{Pack(s.ax), Pack(s.bx), Pack(s.by), Pack(s.cx), Pack(s.cy), Pack(s.cz)};
  const Fraction centre = scene.patch[patch].centre;
  const Particle* const particles = scene.particle;
  const auto stage_row = [&](const Slot* row, StagedAtom* target) {
    const FourPacks raw = gather_fours([&](int lane) { return particles + row[lane].atom; });
    const Words images = Words(gather_twos([&](int lane) { return row + lane; }).second.lanes);
    const Vec3<Pack> r = scale({staged_counts(centre.x, images, 0, raw.x), staged_counts(centre.y, images, 1, raw.y),
                                staged_counts(centre.z, images, 2, raw.z)});
    scatter_fours({r.x, r.y, r.z, Pack(charge_scale) * raw.w}, [&](int lane, Four atom) {
      store(&target[lane].position, atom);
      store(&target[lane].force, Four{});
    });
  };
  int first = 0;
  for (; first + width <= count; first += width) stage_row(slots + first, atoms + first);
  if (first == count) return;
  Slot last_row[width];
  for (int lane = 0; lane < width; ++lane) last_row[lane] = slots[tessera::lesser(first + lane, count - 1)];
  stage_row(last_row, atoms + first);
}

using FourWords [[gnu::vector_size(16)]] = std::uint32_t;

/// False for NaN.
TESSERA_INLINE bool all_below(Four values, float limit) {
  const auto below = Four(FourWords(values) & 0x7FFFFFFF) < limit;
#ifdef __x86_64__
  return _mm_movemask_ps(Four(below)) == 15;
#else
  return (below[0] & below[1] & below[2] & below[3]) != 0;
#endif
}

TESSERA_INLINE FourWords rounded(Four values) {
#ifdef __x86_64__
  return FourWords(_mm_cvtps_epi32(values));
#else
  FourWords result;
  for (int k = 0; k < 4; ++k) result[k] = round_to_int(values[k]);
  return result;
#endif
}

inline void hand_over(const StagedAtom* atoms, const Slot* slots, int count, const Forces& forces) {
  NarrowForce* const sums = forces.narrow;
  for (int s = 0; s < count; ++s) {
    if (const Four force = load<Four>(&atoms[s].force); all_below(force, narrow_limit / 4)) [[likely]] {
      store(sums + slots[s].atom, load<FourWords>(sums + slots[s].atom) + rounded(force));
    } else {
      add_large_force(forces, slots[s].atom, atoms[s].force);
    }
  }
}

}  // namespace tessera::cpu::TESSERA_INSTRUCTION_SET
