// GROMACS .top files.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

#include "src/formats/includes.hpp"
#include "src/formats/input.hpp"

namespace tessera::gromacs {

/// The most atoms and terms together that [ molecules ] may ask for.
inline constexpr std::int64_t max_items = std::numeric_limits<int>::max();

bool is_topology(std::string_view bytes);
System read_topology(const Source& source, const TopologyInput& input);
/// The same, but files are loaded through `includes`, so tests and fuzzers can supply them from memory.
System parse_topology(const Source& source, const TopologyInput& input, Includes includes,
                      std::int64_t item_limit = max_items);

}  // namespace tessera::gromacs
