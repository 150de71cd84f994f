// Who holds which part of a distributed mesh, and where each part lies in the messages between them.
//
// A rank spreads into a window around its patches, transforms a slab of x planes along z and y, and transforms a slab
// of y rows along x. Each exchange is later made in reverse with the same layout, so one table serves both ways.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "decomposition/patch_grid.hpp"
#include "domain/mesh/mesh_window.hpp"

namespace tessera {

/// A rank's consecutive planes or rows; there may be none.
struct Slab {
  int first, count;
};

Slab slab_of(int size, int rank, int ranks);

/// Where some elements go and come back from. Offsets count elements.
struct alignas(16) Route {
  std::int32_t rank;
  std::int32_t offset;  // in the messages to and from that rank
  std::int32_t stride;  // from one group of lines to the next
};

/// The part of a slab's line along z that one rank's window holds. It may wrap.
struct alignas(16) Run {
  std::int32_t rank, offset;
  std::int16_t origin, length;
};

/// One end of an exchange.
template <class Entry>
struct Routing {
  std::vector<std::int64_t> bytes;  // by peer
  std::vector<Entry> entries;
};

/// For the end that holds whole lines along `axis` (0 or 1), in `groups` groups of `depth`. One entry per row of those
/// lines. A message is ordered by x, then y, then z.
Routing<Route> route_transposition(int axis, int length, int groups, int depth, int ranks);

/// Each rank's least box around its patches, the margin that atoms may stray into, and their stencils. It is empty for
/// a rank without patches.
class FittedWindows {
 public:
  /// Returns them by rank, unless the last ones still serve. They have room for the cell to shrink by a tenth.
  std::optional<std::vector<MeshWindow>> refit(const MeshView& mesh, const Cell& cell, double cutoff,
                                               const PatchGrid& grid, std::span<const std::int32_t> owner_of_patch,
                                               int ranks);

 private:
  Double3 margin_{};  // in mesh points
  Int3 patches_{};
  std::vector<std::int32_t> owners_;
};

/// One entry per plane of the window.
Routing<Route> route_window(const MeshWindow& window, int ranks);

struct SlabRouting : Routing<Run> {
  std::vector<std::int32_t> first_run;  // by line of the slab, and one past the last
};

SlabRouting route_slab(std::span<const MeshWindow> windows, int rank);

}  // namespace tessera
