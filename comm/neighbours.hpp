// Short lists of numbers between the hosts of neighbouring ranks.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tessera {

/// Sends the next sent[r] values to each rank r in turn, and returns received[r] values from each, in rank order.
/// All ranks call it at the same point, but each waits only for those that it exchanges with.
std::vector<std::int32_t> exchange_with_neighbours(std::span<const std::int32_t> values,
                                                   std::span<const std::int64_t> sent,
                                                   std::span<const std::int64_t> received);

}  // namespace tessera
