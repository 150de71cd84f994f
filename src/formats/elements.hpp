// Telling coordinates that are in another order from those that only name their atoms differently.
#pragma once

#include <string>
#include <string_view>

#include "core/system/system.hpp"

namespace tessera {

/// Says where the coordinates, which have as many atoms, show other elements than the topology. Empty if nowhere.
/// Atoms whose element is in any doubt are passed over: virtual sites, united atoms, beads, and unusual names.
std::string compare_elements(const System& system, const Coordinates& coordinates, std::string_view file);

}  // namespace tessera
