// CHARMM's card coordinates, narrow and wide.
#pragma once

#include <string_view>

#include "core/system/system.hpp"
#include "src/formats/source.hpp"

namespace tessera::charmm {

bool is_crd(std::string_view bytes);
Coordinates read_crd(const Source& source);

}  // namespace tessera::charmm
