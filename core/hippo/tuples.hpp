// HIPPO's kinds of tuple.
#pragma once

#include <cstdint>

#include "core/bonded/tuple_kind.hpp"

namespace tessera::hippo {

/// The axes in which HIPPO states an atom's multipoles: the atom, then its z, x and y atoms. Unused ones repeat the
/// first.
struct LocalFrame {
  static constexpr int arity = 4;
  static constexpr TupleKind kind{"frame", arity, Connectivity::nonbonded};
  /// The first six have the numbers that OpenMM gives them. `chiral` is `z_then_x` with a y atom.
  enum class Shape : std::uint8_t { z_then_x, bisector, z_bisect, three_fold, z_only, laboratory, chiral };
  struct Parameters {
    Shape shape;
  };
};

/// A pair whose HIPPO terms are scaled.
struct ScaledPair {
  static constexpr int arity = 2;
  static constexpr TupleKind kind{"exception", arity, Connectivity::nonbonded};
  /// The table's first entry is that of ordinary pairs.
  struct alignas(16) Parameters {
    float permanent = 1, direct = 1, mutual = 1, unused = 0;  // electrostatics, and the two kinds of field
    float repulsion = 1, dispersion = 1, transfer = 1, unused_too = 0;
  };
};

}  // namespace tessera::hippo
