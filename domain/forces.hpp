// Per-atom force sums, kept as integers.
#pragma once

#include <cstdint>

#include "core/atomic.hpp"
#include "core/pair.hpp"
#include "core/vec.hpp"

namespace tessera {

/// In quanta. 32 bits hold +-131,072 kJ/mol/nm.
struct alignas(16) NarrowForce {
  std::int32_t x, y, z;
  std::int32_t flags;
  static constexpr std::int32_t spilled = 1, not_finite = 2;
};

/// A contribution whose components add up to this many quanta (an eighth of the 32-bit range) goes to the 64-bit sums.
inline constexpr float narrow_limit = 0x1p28F;

/// False for NaN.
template <class Real>
TESSERA_INLINE auto is_narrow(const Vec3<Real>& quanta) {
  using std::abs;
  return abs(quanta.x) + abs(quanta.y) + abs(quanta.z) < Real(narrow_limit);
}

/// An atom's force is its narrow sum plus, only if that is flagged, its wide sum. Clashes thus survive, and ordinary
/// steps never touch the wide sums.
struct Forces {
  NarrowForce* narrow;
  Long3* wide;

  /// Thread-safe, as are the other additions.
  TESSERA_INLINE void add(int atom, const Float3& quanta) const {
    if (is_narrow(quanta)) {
      add_narrow(atom, {round_to_int(quanta.x), round_to_int(quanta.y), round_to_int(quanta.z)});
    } else {
      spill(atom, quanta);
    }
  }

  TESSERA_INLINE void add_narrow(int atom, const Int3& quanta) const {
    atomic_add(&narrow[atom].x, quanta.x);
    atomic_add(&narrow[atom].y, quanta.y);
    atomic_add(&narrow[atom].z, quanta.z);
  }

  TESSERA_INLINE void add_wide(int atom, const Long3& quanta) const {
    atomic_add(&wide[atom].x, quanta.x);
    atomic_add(&wide[atom].y, quanta.y);
    atomic_add(&wide[atom].z, quanta.z);
    flag(atom, NarrowForce::spilled);
  }

  /// For a contribution that is not narrow. One above 2^56 quanta (4e12 kJ/mol/nm) keeps only its direction.
  TESSERA_NOINLINE void spill(int atom, const Float3& quanta) const {
    const float size = std::abs(quanta.x) + std::abs(quanta.y) + std::abs(quanta.z);
    if (!(size < 3e38F)) return flag(atom, NarrowForce::not_finite);
    const Float3 capped = lesser(1.0F, 0x1p56F / size) * quanta;
    add_wide(atom, {round_to_long(capped.x), round_to_long(capped.y), round_to_long(capped.z)});
  }

  TESSERA_INLINE void flag(int atom, std::int32_t flags) const {
#ifdef __CUDA_ARCH__
    atomicOr(&narrow[atom].flags, flags);
#else
    __atomic_fetch_or(&narrow[atom].flags, flags, __ATOMIC_RELAXED);
#endif
  }

  /// In quanta. Like the members below, it must not run beside additions to that atom.
  TESSERA_INLINE Long3 exact(int atom) const {
    const NarrowForce sum = narrow[atom];
    const Long3 quanta{sum.x, sum.y, sum.z};
    return (sum.flags & NarrowForce::spilled) != 0 ? quanta + wide[atom] : quanta;
  }

  /// In kJ/mol/nm; NaN if any contribution was not finite.
  TESSERA_INLINE Float3 read(int atom) const { return read(atom, narrow[atom]); }
  /// For callers that have loaded the narrow sum.
  TESSERA_INLINE Float3 read(int atom, const NarrowForce& sum) const {
    if (sum.flags == 0) return (1 / quanta_per_force) * vec_cast<float>(Int3{sum.x, sum.y, sum.z});
    return ((sum.flags & NarrowForce::not_finite) != 0 ? NAN : 1 / quanta_per_force) * vec_cast<float>(exact(atom));
  }

  TESSERA_INLINE void clear(int atom) const { clear(atom, narrow[atom].flags); }
  TESSERA_INLINE void clear(int atom, std::int32_t flags) const {
    if (flags != 0) wide[atom] = {};
    narrow[atom] = {};
  }
};

}  // namespace tessera
