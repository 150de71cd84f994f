// Amber topologies, those converted from CHARMM by chamber included.
#pragma once

#include <string_view>

#include "core/system/system.hpp"
#include "src/formats/source.hpp"

namespace tessera {

bool is_prmtop(std::string_view bytes);
System parse_prmtop(const Source& source);

}  // namespace tessera
