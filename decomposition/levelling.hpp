// Evens out an assignment of patches where ranks have too few for straight cuts to do it.
#pragma once

#include <cstdint>
#include <span>

#include "decomposition/patch_grid.hpp"

namespace tessera {

/// Moves or swaps patches across the borders of the busiest and the idlest rank, until both are near the mean or no
/// such trade helps.
void level_loads(const PatchGrid& grid, std::span<const std::int64_t> work, int ranks, std::span<std::int32_t> owner);

}  // namespace tessera
