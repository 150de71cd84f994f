#pragma once

#include <concepts>

#include "core/tuples.hpp"

namespace tessera {

/// A kind's parameters, or those of one tuple in each lane of vector packs. The latter name their `Kind`.
template <class P, class Kind>
concept ParametersOf = std::same_as<P, typename Kind::Parameters> || std::same_as<typename P::Kind, Kind>;

}  // namespace tessera
