// GROMOS-96 coordinate files, as GROMACS and GROMOS write them. Of several frames, the first is read.
#pragma once

#include <string_view>

#include "core/system/system.hpp"
#include "src/formats/source.hpp"

namespace tessera::gromacs {

bool is_g96(std::string_view bytes);
Coordinates read_g96(const Source& source);

}  // namespace tessera::gromacs
