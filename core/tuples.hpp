// The kinds of bonded tuple, listed once. Storage, migration and force loops all derive from `TupleKinds`.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/vec.hpp"

namespace tessera {

// A stored tuple is `arity` atoms followed by one index into its kind's parameter table, as 32-bit words.
// Parameters have no padding, so that equal ones have equal bytes.

struct Bond {
  static constexpr int arity = 2;
  static constexpr std::string_view name = "bond";
  struct alignas(16) Parameters {
    float k, length;
    float length_low;           // what rounding took from `length`
    std::int32_t urey_bradley;  // decides only the term under which the energy is reported
  };
};

/// U = k/2 (angle - rest)^2.
struct alignas(16) HarmonicAngle {
  float k, cos_rest, sin_rest, unused;
};

struct Angle {
  static constexpr int arity = 3;
  static constexpr std::string_view name = "angle";
  struct Parameters : HarmonicAngle {};
};

struct Dihedral {
  static constexpr int arity = 4;
  static constexpr std::string_view name = "dihedral";
  static constexpr int max_periodicity = 36;
  /// U = constant + the sum of a_n cos(n phi) + b_n sin(n phi) for n = 1 .. order. Coefficients are a_1, b_1, a_2 ...
  struct alignas(16) Parameters {
    float constant;
    std::int32_t order, first_coefficient;
    std::int32_t improper;  // decides only the term under which the energy is reported
  };
};

struct Improper {
  static constexpr int arity = 4;
  static constexpr std::string_view name = "improper";
  struct Parameters : HarmonicAngle {};
};

/// An excluded pair that may stretch towards the cutoff. It has no force of its own until it does.
struct Exclusion {
  static constexpr int arity = 2;
  static constexpr std::string_view name = "exclusion";
  struct Parameters {};
};

/// A 1-4 pair.
struct ModifiedExclusion {
  static constexpr int arity = 2;
  static constexpr std::string_view name = "modified_exclusion";
  /// U = coulomb / r + c12 / r^12 - c6 / r^6.
  struct alignas(16) Parameters {
    float coulomb, c6, c12, unused;
  };
};

/// A CMAP correction on two dihedrals.
struct CrossTerm {
  static constexpr int arity = 8;
  static constexpr std::string_view name = "cross_term";
  static constexpr int cell_coefficients = 16;
  /// Cell (i, j) is number i * size + j. Its coefficient 4 m + n multiplies u^m v^n, with u and v running from 0 to 1.
  struct alignas(8) Parameters {
    std::int32_t size, first_coefficient;
  };
};

/// The axes in which HIPPO states an atom's multipoles: the atom, then its z, x and y atoms. Unused ones repeat the
/// first.
struct LocalFrame {
  static constexpr int arity = 4;
  static constexpr std::string_view name = "frame";
  /// The first six have the numbers that OpenMM gives them. `chiral` is `z_then_x` with a y atom.
  enum class Shape : std::uint8_t { z_then_x, bisector, z_bisect, three_fold, z_only, laboratory, chiral };
  struct Parameters {
    Shape shape;
  };
};

/// A pair whose HIPPO terms are scaled.
struct ScaledPair {
  static constexpr int arity = 2;
  static constexpr std::string_view name = "exception";
  /// The table's first entry is that of ordinary pairs.
  struct alignas(16) Parameters {
    float permanent = 1, direct = 1, mutual = 1, unused = 0;  // electrostatics, and the two kinds of field
    float repulsion = 1, dispersion = 1, transfer = 1, unused_too = 0;
  };
};

template <class... Kinds>
struct KindList {
  static constexpr int count = sizeof...(Kinds);
  static constexpr std::array<std::string_view, count> names = {Kinds::name...};

  template <template <class> class Slot>
  using Each = std::tuple<Slot<Kinds>...>;

  template <class Kind>
  static constexpr int index = [] {
    int position = 0;
    static_cast<void>(((std::same_as<Kind, Kinds> || (++position, false)) || ...));
    return position;
  }();

  TESSERA_INLINE static constexpr int arity(int kind) { return ((kind == index<Kinds> ? Kinds::arity : 0) + ...); }

  /// Calls `visit(Kind{})` for each kind in order.
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
  template <class Visitor>
  TESSERA_INLINE static void for_each(Visitor&& visit) {
    (visit(Kinds{}), ...);
  }
};

template <class... More>
using BondedKindsAnd = KindList<Bond, Angle, Dihedral, Improper, Exclusion, ModifiedExclusion, CrossTerm, More...>;

/// Those whose forces follow from the positions of their own atoms. They have the same indices in `TupleKinds`.
using BondedKinds = BondedKindsAnd<>;
using TupleKinds = BondedKindsAnd<LocalFrame, ScaledPair>;

inline constexpr int max_arity = CrossTerm::arity;

template <class Kind>
using ParameterTable = std::vector<typename Kind::Parameters>;

}  // namespace tessera
