// Finds the atoms near a cluster.
#pragma once

#include "cpu/pairs/box.hpp"
#include "cpu/pairs/pair_kernels.hpp"
#include "cpu/simd/transpose.hpp"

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

using Eight [[gnu::vector_size(16)]] = std::uint16_t;

/// Appends first + l for each bit l that is set. May write up to a row beyond the new end.
TESSERA_INLINE std::uint16_t* append_lanes(std::uint16_t* end, int first, unsigned bits) {
  TESSERA_UNROLL
  for (int lane = 0; lane < width; lane += 8) {
    const unsigned byte = bits >> lane & 255;
    store(end, load<Eight>(set_bits.positions[byte]) + static_cast<std::uint16_t>(first + lane));
    end += set_bits.count[byte];
  }
  return end;
}

TESSERA_INLINE Vec3<Pack> load_row(const Columns& columns, int first) {
  return {load<Floats>(columns.x + first), load<Floats>(columns.y + first), load<Floats>(columns.z + first)};
}

TESSERA_INLINE Pack least_distance2(const Vec3<Pack>& atoms, const Vec3<Pack> (&own)[cluster_size]) {
  Pack least = norm2(atoms - own[0]);
  TESSERA_UNROLL
  for (int i = 1; i < cluster_size; ++i) least = lesser(least, norm2(atoms - own[i]));
  return least;
}

/// Appends the entries whose bits are set. May write up to a row beyond the new end.
TESSERA_INLINE std::uint16_t* append_entries(std::uint16_t* end, const std::uint16_t* entries, unsigned bits) {
#ifdef __AVX2__
  TESSERA_UNROLL
  for (int lane = 0; lane < width; lane += 8) {
    const unsigned byte = bits >> lane & 255;
    const Eight bytes = load<Eight>(set_bits.positions[byte]) * 0x0202 + 0x0100;
    store(end, _mm_shuffle_epi8(load<__m128i>(entries + lane), __m128i(bytes)));
    end += set_bits.count[byte];
  }
#else
  for (int lane = 0; lane < width; ++lane) {
    *end = entries[lane];
    end += bits >> lane & 1U;
  }
#endif
  return end;
}

[[gnu::flatten]] inline int keep_near(const StagedAtom* atoms, const Cluster& cluster, float radius,
                                      const std::uint16_t* rows, int count, std::uint16_t* kept) {
  const Pack radius2(radius * radius);
  Vec3<Pack> own[cluster_size];
  for (int i = 0; i < cluster_size; ++i) {
    own[i] = broadcast(atoms[cluster.first_slot + (i < cluster.atoms ? i : 0)].position);
  }
  Lanes near[most_slots / width];
  for (int n = 0; n < count; ++n) {
    const FourPacks row = gather_fours([&](int lane) { return &at_entry(atoms, rows[n * width + lane]); });
    near[n] = lane_bits(least_distance2({row.x, row.y, row.z}, own) < radius2);
  }
  std::uint16_t* end = kept;
  for (int n = 0; n < count; ++n, rows += width) end = append_entries(end, rows, near[n]);
  return static_cast<int>(end - kept);
}

inline Found search(const SearchTask& task, Found found) {
  const Candidates candidates = task.candidates;
  const Pack radius2(task.radius * task.radius);
  Vec3<Pack> own[cluster_size];
  for (int i = 0; i < cluster_size; ++i) own[i] = broadcast(task.cluster[i]);
  Box<Pack> box = box_at(own[0]);
  for (const Vec3<Pack>& atom : own) box.include(atom);

  std::uint16_t rows[most_slots / width + widest_row];
  std::uint16_t* rows_end = rows;
  for (int row = task.first_row; row < task.last_row; row += width) {
    const Pack gap2 = box.gap2({load_row(candidates.low, row), load_row(candidates.high, row)});
    rows_end = append_lanes(rows_end, row, lane_bits(gap2 < radius2));
  }
  while (rows_end > rows && rows_end[-1] >= task.last_row) --rows_end;

  // Appending has a loop of its own, since loads may have to wait for the addresses of earlier stores.
  Lanes with_lj[most_slots / width], plain[most_slots / width];
  for (int n = 0; n < rows_end - rows; ++n) {
    const int row = rows[n];
    const Pack least = least_distance2(load_row(candidates.atoms, row * width), own);
    const unsigned near = lane_bits(least < radius2) & ~task.skipped[row];
    task.used[row] |= near;
    with_lj[n] = near & candidates.with_lj[row];
    plain[n] = near & ~candidates.with_lj[row];
  }
  for (int n = 0; n < rows_end - rows; ++n) {
    const int first = rows[n] * width;
    const unsigned lj_lanes = with_lj[n], plain_lanes = plain[n];
    found = {append_lanes(found.with_lj, first, lj_lanes), append_lanes(found.plain, first, plain_lanes)};
  }
  return found;
}

}  // namespace tessera::cpu::TESSERA_INSTRUCTION_SET
