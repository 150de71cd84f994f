// GROMACS .gro files, at any precision. Of several frames, the first is read.
#pragma once

#include <string_view>

#include "core/system/system.hpp"
#include "src/formats/source.hpp"

namespace tessera::gromacs {

bool is_gro(std::string_view bytes);
Coordinates read_gro(const Source& source);

}  // namespace tessera::gromacs
