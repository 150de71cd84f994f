// Which rank owns which patch. Ownership never changes a result, so it is free to follow the work.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "decomposition/patch_grid.hpp"

namespace tessera {

/// Owners by patch: compact regions of nearly equal work, by bisection and `level_loads`. Ranks may get no patch.
/// Nodes of `ranks_per_node` get slabs along x if those are not too thin. The mesh's planes are shared out likewise, so
/// most of its charges then stay within the node. Zero stands for one node.
std::vector<std::int32_t> assign_patches(const PatchGrid& grid, std::span<const std::int64_t> work, int ranks,
                                         int ranks_per_node = 0);

/// The work of the busiest rank.
std::int64_t greatest_load(std::span<const std::int32_t> owner, std::span<const std::int64_t> work, int ranks);

/// One rank's view of an assignment.
struct Partition {
  struct Address {
    std::int32_t rank, slot;  // the slot is the patch's local number on that rank
  };
  struct Export {
    std::int32_t rank, slot;  // the receiver, and the patch's local number here
  };

  Partition() = default;
  Partition(const PatchGrid& patch_grid, std::vector<std::int32_t> owners, int rank, int ranks);

  PatchGrid grid{};
  std::vector<std::int32_t> owner;  // by global patch
  std::vector<Address> address;     // by global patch
  std::vector<std::int32_t> patches_of_rank;
  /// The global numbers of the local patches: owned ones whose shell is all owned, the other owned ones, and then the
  /// halo by owner and number.
  std::vector<std::int32_t> local;
  int interior = 0, owned = 0;
  std::vector<Export> exports;  // in the order of the receivers' halos
};

}  // namespace tessera
