// A system that needs no files.
#pragma once

#include "src/engine/settings/in_memory_input.hpp"

namespace tessera {

/// A cube of rigid TIP3P water at the density of the liquid, with `side` molecules along each edge of a loose lattice.
InMemoryInput make_water_box(int side);

}  // namespace tessera
