// Reading input on the first rank only, so that a large job does not besiege its file system.
#pragma once

#include <functional>

#include "comm/world.hpp"

namespace tessera {

/// Collective. As `agree`, for work that reads input files. The root opens them and broadcasts their bytes, and every
/// rank parses those. The root may read files that the others do not ask for, but not the other way round.
void read_together(const World& world, const std::function<void()>& work);

}  // namespace tessera
