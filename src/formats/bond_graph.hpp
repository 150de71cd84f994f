// Which atoms lie within a few bonds of each other.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "src/formats/text.hpp"

namespace tessera {

/// The most atoms that bonds may exclude from one atom. A protein's atoms have up to about 25.
inline constexpr int max_excluded_per_atom = 256;

struct NearPair {
  std::array<int, 2> atoms;  // ascending
  int bonds;                 // along the shortest path
};

/// Every pair that up to `max_bonds` bonds join, once. Fails at `place` if an atom has more than the limit above.
std::vector<NearPair> pairs_within(int max_bonds, int atoms, std::span<const std::array<int, 2>> bonds,
                                   const Place& place);

}  // namespace tessera
