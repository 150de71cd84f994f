// The record in which an atom migrates, and the rule that says which patch it goes to.
#pragma once

#include <cstdint>

#include "core/geometry/cell.hpp"
#include "decomposition/patch_grid.hpp"
#include "decomposition/records.hpp"

namespace tessera {

/// It has only 32-bit members, since a record in a message may start at any word.
struct AtomRecord {
  std::uint32_t key_high, key_low;
  std::int32_t id, species;
  Fraction anchor;  // where the lists take the atom to be
  Int3 image;
  Int3 drift;  // counts from the anchor to the atom
  Float3 velocity;

  TESSERA_INLINE std::uint64_t key() const { return std::uint64_t{key_high} << 32 | key_low; }
  TESSERA_INLINE Unwrapped unwrapped() const {
    return (std::int64_t{1} << 32) * vec_cast<std::int64_t>(image) + vec_cast<std::int64_t>(anchor);
  }
};

inline constexpr int atom_record_words = sizeof(AtomRecord) / sizeof(Word);

/// A record where it was delivered, which moves in four wide accesses. Those in messages are not aligned.
struct alignas(16) AlignedAtomRecord : AtomRecord {};
static_assert(sizeof(AlignedAtomRecord) == sizeof(AtomRecord));

TESSERA_INLINE AtomRecord load_record(const AtomRecord* delivered) {
  const AlignedAtomRecord record = *static_cast<const AlignedAtomRecord*>(delivered);
  return record;
}

TESSERA_INLINE void store_record(Word* target, const AtomRecord& record) {
  if (reinterpret_cast<std::uintptr_t>(target) % alignof(AlignedAtomRecord) == 0) {
    *reinterpret_cast<AlignedAtomRecord*>(target) = {record};
  } else {
    *reinterpret_cast<AtomRecord*>(target) = record;
  }
}

/// Where a group belongs, and its place there.
struct Placement {
  PackedPatch patch;
  /// Orders a patch's groups along a Morton curve, so that atoms near in space are near in memory.
  std::uint32_t order;
};

/// `position(k)` is that of the group's kth atom.
template <class Position>
TESSERA_INLINE Placement place_group(const PatchGrid& grid, int atoms, Position position) {
  const Fraction first = position(0);
  Float3 offsets{};
  for (int k = 1; k < atoms; ++k) offsets += vec_cast<float>(difference(position(k), first));
  const Fraction mean =
      first + vec_cast<std::uint32_t>(vec_cast<std::int32_t>((1.0F / static_cast<float>(atoms)) * offsets));
  std::uint32_t order = 0;
  TESSERA_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const std::uint32_t within = mean[axis] * static_cast<std::uint32_t>(grid.size[axis]) >> 28;
    order |= ((within & 1) | (within & 2) << 2 | (within & 4) << 4 | (within & 8) << 6) << (2 - axis);
  }
  return {PackedPatch::of(grid.containing(mean)), order};
}

/// The key gives the canonical order: by position, then by the global index of the group's first atom, then by member.
TESSERA_INLINE AtomRecord make_atom_record(const Placement& placement, std::int32_t leader, int member, std::int32_t id,
                                           std::int32_t species, const Unwrapped& anchor, const Int3& drift,
                                           const Float3& velocity) {
  const auto leader_bits = static_cast<std::uint32_t>(leader);
  return {placement.order << 4 | leader_bits >> 28,
          leader_bits << 4 | static_cast<std::uint32_t>(member),
          id,
          species,
          wrapped(anchor),
          vec_cast<std::int32_t>(Long3{anchor.x >> 32, anchor.y >> 32, anchor.z >> 32}),
          drift,
          velocity};
}

}  // namespace tessera
