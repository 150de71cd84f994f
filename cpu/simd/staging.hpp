// Between a rank's atoms and a list's copies of them.
#pragma once

#include <cstddef>

#include "cpu/executor/quad.hpp"
#include "cpu/pairs/pair_kernels.hpp"
#include "cpu/simd/transpose.hpp"

namespace tessera::cpu::TESSERA_INSTRUCTION_SET {

/// `staged_position` before its scale, along one axis. `images` holds each lane's code.
TESSERA_INLINE Pack staged_counts(std::uint32_t centre, Words images, int axis, Pack position_bits) {
  const Ints quarter_cells = Ints(images << (28 - 4 * axis)) >> 28;
  const Ints rest = Ints(Words(position_bits.lanes) - centre - (Words(quarter_cells) << 30));
  return mul_add(Pack(0x1p30F), __builtin_convertvector(quarter_cells, Floats), __builtin_convertvector(rest, Floats));
}

TESSERA_INLINE Words odd_words(Words low, Words high) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
    return __builtin_shufflevector(low, high, (2 * Lane + 1)...);
  }
  (std::make_integer_sequence<int, width>());
}

[[gnu::flatten]] inline void stage(const ForceInputs& inputs, int patch, float charge_scale, const Slot* slots,
                                   int count, StagedAtom* atoms) {
  static_assert(offsetof(Slot, image) == 4 && sizeof(Slot) == 8);
  const Triangular<Pack> scale = broadcast(inputs.matrices->cutoffs);
  const Fraction centre = inputs.patch[patch].centre;
  const Particle* const particles = inputs.particle;
  const auto stage_row = [&](const Slot* row, StagedAtom* target) {
    const FourPacks raw = gather_fours([&](int lane) { return particles + row[lane].atom; });
    const Words images = odd_words(load<Words>(row), load<Words>(row + width / 2));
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

inline void hand_over(const StagedAtom* atoms, const Slot* slots, int count, const Forces& forces) {
  constexpr int packs = 8 / quarters, batch = packs * quarters;
  NarrowForce* const sums = forces.narrow;
  int first = 0;
  for (; first + batch <= count; first += batch) {
    // All loads come before the stores; see `Entries`.
    NarrowForce* targets[batch];
    Words totals[packs];
    Mask narrow(true);
    TESSERA_UNROLL
    for (int s = 0; s < batch; ++s) targets[s] = sums + slots[first + s].atom;
    TESSERA_UNROLL
    for (int n = 0; n < packs; ++n) {
      const Pack force = join([&](int k) { return load<Four>(&atoms[first + n * quarters + k].force); });
      narrow = narrow && abs(force) < Pack(narrow_limit / 4);
      totals[n] = Words(rounded(force)) + Words(join([&](int k) { return load<Four>(targets[n * quarters + k]); }));
    }
    if (!everywhere(narrow)) [[unlikely]]
      break;
    TESSERA_UNROLL
    for (int n = 0; n < packs; ++n) {
      split(Floats(totals[n]), [&](int k, Four total) { store(targets[n * quarters + k], total); });
    }
  }
  for (; first < count; ++first) {
    if (const Float3& force = atoms[first].force; is_narrow(force)) [[likely]] {
      const NarrowForce quanta{round_to_int(force.x), round_to_int(force.y), round_to_int(force.z)};
      add_four_words(sums + slots[first].atom, &quanta);
    } else {
      add_large_force(forces, slots[first].atom, force);
    }
  }
}

}  // namespace tessera::cpu::TESSERA_INSTRUCTION_SET
