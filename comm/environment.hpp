// Settings from environment variables.
#pragma once

#include <optional>

#include "comm/world.hpp"

namespace tessera::comm {

/// Collective. The root's value counts, since mpirun does not carry variables to other hosts. Throws InputError on all
/// ranks unless it is unset, empty, or a whole number of at least `least`.
std::optional<int> integer_variable(const World& world, const char* name, int least);

}  // namespace tessera::comm
