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

struct Bond {
  static constexpr int arity = 2;
  static constexpr std::string_view name = "bond";
  struct Parameters {
    float k, length;
  };
};

struct Angle {
  static constexpr int arity = 3;
  static constexpr std::string_view name = "angle";
  struct Parameters {
    float k, angle;
  };
};

struct Dihedral {
  static constexpr int arity = 4;
  static constexpr std::string_view name = "dihedral";
  struct Parameters {
    float constant;
  };
};

struct Improper {
  static constexpr int arity = 4;
  static constexpr std::string_view name = "improper";
  struct Parameters {
    float k, angle;
  };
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
  struct Parameters {
    float coulomb, c6, c12;
  };
};

/// A CMAP correction on two dihedrals.
struct CrossTerm {
  static constexpr int arity = 8;
  static constexpr std::string_view name = "cross_term";
  struct Parameters {
    std::int32_t size, first_coefficient;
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

using TupleKinds = KindList<Bond, Angle, Dihedral, Improper, Exclusion, ModifiedExclusion, CrossTerm>;

inline constexpr int max_arity = CrossTerm::arity;

template <class Kind>
using ParameterTable = std::vector<typename Kind::Parameters>;

}  // namespace tessera
