// The division of the cell into patches. It depends on the cell and the options, never on the ranks.
#pragma once

#include <cstdint>

#include "core/cell.hpp"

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

/// The finest grid whose patches are at least `least_height` nm thick, coarsened where it would have far more patches
/// than atoms. Throws InputError if the cell is thinner than one patch.
PatchGrid choose_patch_grid(const Cell& cell, double least_height, std::int64_t atoms);

}  // namespace tessera
