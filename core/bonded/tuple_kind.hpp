// A stored tuple is `arity` atoms followed by one index into its kind's parameter table, as 32-bit words. Storage and
// migration know no more of a kind than is here, and only the kinds that a system has take any room or time.
#pragma once

#include <cstdint>
#include <string_view>

namespace tessera {

inline constexpr int max_arity = 8;
/// In one system.
inline constexpr int max_tuple_kinds = 15;

/// What a term says of its atoms, apart from their forces.
enum class Connectivity : std::uint8_t {
  bond,      // it joins two atoms into a molecule, and a constraint replaces it if one is a hydrogen
  bend,      // it turns the atoms back within a few femtoseconds, which the buffers of pair lists allow for
  shape,     // it holds a molecule's shape in another way. Rigid water drops it, as it does bonds and bends.
  pair,      // it acts between atoms as a nonbonded force would
  nonbonded  // the tuple belongs to a `NonbondedModel`, and has no formula of its own
};

struct TupleKind {
  std::string_view name;
  int arity;
  Connectivity connectivity;
};

/// An excluded pair that may stretch towards the cutoff. It has no parameters, and no force of its own until it does.
struct Exclusion {
  static constexpr TupleKind kind{"exclusion", 2, Connectivity::pair};
};

}  // namespace tessera
