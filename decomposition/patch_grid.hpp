// The division of the cell into patches. It depends on the cell and the options, never on the ranks.
#pragma once

#include <cstdint>

#include "core/geometry/cell.hpp"

namespace tessera {

/// A patch interacts with itself and the 13 lexicographically later of its neighbours.
inline constexpr int shell_size = 14;

/// The offset of the shell's nth patch; the first is the patch itself.
TESSERA_INLINE constexpr Int3 shell_offset(int n) { return {(n + 13) / 9 - 1, (n + 13) / 3 % 3 - 1, (n + 13) % 3 - 1}; }

/// A tuple's atoms lie in its patch and the seven upper neighbours: corner c is at (c >> 2, c >> 1 & 1, c & 1).
inline constexpr int corners = 8;

TESSERA_INLINE constexpr int shell_of_corner(int corner) {
  return 9 * (corner >> 2) + 3 * (corner >> 1 & 1) + (corner & 1);
}

inline constexpr int max_patches_per_axis = 1024;

/// A patch's coordinates in one word.
struct PackedPatch {
  std::uint32_t bits;

  TESSERA_INLINE static PackedPatch of(const Int3& at) {
    return {static_cast<std::uint32_t>(at.x << 20 | at.y << 10 | at.z)};
  }
  TESSERA_INLINE Int3 coordinates() const {
    return vec_cast<std::int32_t>(Fraction{bits >> 20, bits >> 10 & 1023, bits & 1023});
  }
};

struct PatchGrid {
  Int3 size;

  TESSERA_INLINE int count() const { return size.x * size.y * size.z; }

  /// Coordinates may lie up to one grid outside.
  TESSERA_INLINE int index(const Int3& at) const {
    return (wrap(at.x, size.x) * size.y + wrap(at.y, size.y)) * size.z + wrap(at.z, size.z);
  }
  TESSERA_INLINE Int3 coordinates(int index) const {
    return {index / (size.y * size.z), index / size.z % size.y, index % size.z};
  }
  TESSERA_INLINE Int3 containing(const Fraction& position) const {
    const auto along = [](std::uint32_t x, int n) { return static_cast<int>(std::uint64_t{x} * n >> 32); };
    return {along(position.x, size.x), along(position.y, size.y), along(position.z, size.z)};
  }
  /// Coordinates may lie up to one grid outside, and the result then lies outside the cell.
  TESSERA_INLINE Unwrapped centre(const Int3& at) const {
    const auto along = [](int i, int n) { return (std::int64_t{2 * (i + n) + 1} << 31) / n - (std::int64_t{1} << 32); };
    return {along(at.x, size.x), along(at.y, size.y), along(at.z, size.z)};
  }

  TESSERA_INLINE static int wrap(int i, int n) { return i < 0 ? i + n : i >= n ? i - n : i; }
};

/// Finds the patch that owns a tuple: on each axis the lowest of its atoms' patches, across the periodic boundary too.
class DownstreamPatch {
 public:
  TESSERA_INLINE DownstreamPatch(const PatchGrid& grid, const Int3& first_atom)
      : size_(grid.size), first_(first_atom) {}

  TESSERA_INLINE void add(const Int3& at) {
    TESSERA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      int offset = at[axis] - first_[axis];
      offset += 2 * offset > size_[axis] ? -size_[axis] : 2 * offset < -size_[axis] ? size_[axis] : 0;
      lowest_[axis] = lesser(lowest_[axis], offset);
    }
  }
  TESSERA_INLINE int index() const { return PatchGrid{size_}.index(first_ + lowest_); }

 private:
  Int3 size_, first_, lowest_{};
};

/// The finest grid whose patches are at least `least_height` nm thick, coarsened where it would have far more patches
/// than atoms. Throws InputError if the cell is thinner than one patch.
PatchGrid choose_patch_grid(const Cell& cell, double least_height, std::int64_t atoms);

}  // namespace tessera
