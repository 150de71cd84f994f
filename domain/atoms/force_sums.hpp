// Per-atom force sums, kept as integers so that the order of additions cannot change them.
//
// Each atom has a narrow sum of 32 bits, which is fast, and a wide one of 64. Neither may wrap unnoticed:
//
// - Sources with any number of contributions to one atom, such as clients, add to the wide sum, unless all of those
//   together could not be large.
// - In an exact evaluation, pairs and tuples always add to the wide sum. All evaluations of the energy are exact, as
//   are the steps after a start and those while some force exceeds `large_force`.
// - In other steps only large contributions go to the wide sum. A narrow sum that has used half of its range counts as
//   not finite, which stops the run. To pass unnoticed, a force would have to triple from there within one step.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/numeric/atomic.hpp"
#include "core/numeric/exact_sum.hpp"
#include "core/numeric/vec.hpp"

namespace tessera {

/// In quanta. 32 bits hold +-131,072 kJ/mol/nm.
struct alignas(16) NarrowForce {
  std::int32_t x, y, z;
  std::int32_t flags;

  static constexpr std::int32_t spilled = 1, not_finite = 2;

  /// Zero if every component lies between -2^bits and 2^bits. `Bits` is unsigned, or a vector of that.
  template <class Bits>
  TESSERA_INLINE static Bits excess(int bits, Bits of_x, Bits of_y, Bits of_z) {
    const std::uint32_t half = 1U << bits;
    return ((of_x + half) | (of_y + half) | (of_z + half)) >> (bits + 1);
  }
  /// False also if a component has used half of its range.
  TESSERA_INLINE bool is_finite() const { return (flags & not_finite) == 0 && excess<std::uint32_t>(30, x, y, z) == 0; }
  /// Zero if this is the atom's whole force, and less than `large_force`.
  TESSERA_INLINE std::uint32_t irregularity() const { return irregularity<std::uint32_t>(x, y, z, flags); }
  template <class Bits>
  TESSERA_INLINE static Bits irregularity(Bits of_x, Bits of_y, Bits of_z, Bits of_flags) {
    return of_flags | excess(29, of_x, of_y, of_z);
  }
  /// In kJ/mol/nm.
  TESSERA_INLINE Float3 value() const { return (1 / quanta_per_force) * vec_cast<float>(Int3{x, y, z}); }
};

/// A contribution whose components add up to this many quanta (an eighth of the 32-bit range) goes to the wide sum.
inline constexpr float narrow_limit = 0x1p28F;

/// A quarter of the narrow range, in kJ/mol/nm, and some five times the largest force in a sound simulation.
inline constexpr float large_force = 0x1p29F / quanta_per_force;

/// False for NaN.
template <class Real>
TESSERA_INLINE auto is_narrow(const Vec3<Real>& quanta, float limit = narrow_limit) {
  using std::abs;
  return abs(quanta.x) + abs(quanta.y) + abs(quanta.z) < Real(limit);
}

/// An atom's force is its narrow sum plus, only if that is flagged, its wide sum.
struct Forces {
  NarrowForce* narrow;
  Long3* wide;
  float limit = narrow_limit;  // of the contributions to narrow sums; zero in an exact evaluation

  TESSERA_INLINE bool is_exact() const { return limit == 0; }

  /// For a source that makes only a few contributions to an atom. Thread-safe, as are the other additions.
  TESSERA_INLINE void add(int atom, const Float3& quanta) const {
    if (is_narrow(quanta, limit)) {
      add_narrow(atom, {round_to_int(quanta.x), round_to_int(quanta.y), round_to_int(quanta.z)});
    } else {
      spill(atom, quanta);
    }
  }

  /// For a source that may make up to `count` contributions to an atom. It spares the integrator the wide sums.
  TESSERA_INLINE void add_one_of(float count, int atom, const Float3& quanta) const {
    Forces{narrow, wide, limit / count}.add(atom, quanta);
  }

  TESSERA_INLINE void add_narrow(int atom, const Int3& quanta) const {
    atomic_add(&narrow[atom].x, quanta.x);
    atomic_add(&narrow[atom].y, quanta.y);
    atomic_add(&narrow[atom].z, quanta.z);
  }

  /// A wide sum that uses half of its range counts as not finite. Only huge contributions can bring it there.
  TESSERA_INLINE void add_wide(int atom, const Long3& quanta) const {
    const auto exceeds = [](std::int64_t value, int bits) { return value >> bits > 0 || value >> bits < -1; };
    std::int32_t flags = NarrowForce::spilled;
    TESSERA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (!exceeds(quanta[axis], 32)) {
        atomic_add(&wide[atom][axis], quanta[axis]);  // the device need not wait for a result that is not used
      } else if (exceeds(atomic_add(&wide[atom][axis], quanta[axis]) / 2 + quanta[axis] / 2, 61)) {
        flags |= NarrowForce::not_finite;
      }
    }
    flag(atom, flags);
  }

  /// Adds to the wide sum. A contribution above 2^54 quanta (1e12 kJ/mol/nm) keeps only its direction.
  TESSERA_NOINLINE void spill(int atom, const Float3& quanta) const {
    const float size = std::abs(quanta.x) + std::abs(quanta.y) + std::abs(quanta.z);
    if (!(size < 3e38F)) return flag(atom, NarrowForce::not_finite);
    if (size == 0) return;
    const Float3 capped = lesser(1.0F, 0x1p54F / size) * quanta;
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
  TESSERA_INLINE Long3 total(int atom) const {
    const NarrowForce sum = narrow[atom];
    const Long3 quanta{sum.x, sum.y, sum.z};
    return (sum.flags & NarrowForce::spilled) != 0 ? quanta + wide[atom] : quanta;
  }

  /// In kJ/mol/nm; NaN if any contribution was not finite, or a sum is out of range.
  TESSERA_INLINE Float3 read(int atom) const {
    return (narrow[atom].is_finite() ? 1 / quanta_per_force : NAN) * vec_cast<float>(total(atom));
  }

  TESSERA_INLINE void clear(int atom) const { clear(atom, narrow[atom].flags != 0); }

  TESSERA_INLINE void clear(int atom, bool wide_too) const {
    if (wide_too) wide[atom] = {};
    narrow[atom] = {};
  }
};

}  // namespace tessera
