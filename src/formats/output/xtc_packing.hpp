// The bit stream of an XTC frame.
//
// Points go in chains of neighbours. A chain has one point in full, relative to the lower corner of all points, then
// its length if that differs from the last chain's, then its other points, each as an offset from the one before it in
// the stream. The first two points of a chain trade places, so that both hydrogens of a water follow their oxygen
// closely.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/numeric/vec.hpp"

namespace tessera {

struct PackedPoints {
  Int3 low, high;            // the corners, inclusive
  std::int32_t offset_bits;  // for the three components together
  std::string bytes;
};

/// Requires at least one point, and components below 2^30 in size.
PackedPoints pack_points(std::span<const Int3> points);

}  // namespace tessera
