// Counting the work of patches, and deciding when to move them between ranks.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "decomposition/ownership.hpp"
#include "domain/backend.hpp"

namespace tessera {

/// By owned patch, in units of one pair-list entry. `first` holds the offsets of the segments of a `RecordLayout`.
std::vector<std::int64_t> work_of_patches(std::span<const std::int32_t> list_entries,
                                          std::span<const std::int32_t> first);

/// Collective. New owners for all patches, if they would relieve the busiest rank enough to be worth the move.
std::optional<std::vector<std::int32_t>> better_assignment(const World& world, int ranks_per_node,
                                                           const Partition& present,
                                                           std::span<const std::int64_t> work_of_owned);

/// Collective. `first_atom` holds the offsets of the owned patches.
PatchCounts count_patches(const World& world, std::span<const std::int32_t> first_atom);

}  // namespace tessera
