// PDB files of any size. Serial numbers and CONECT records are ignored, and of several models the first is read.
#pragma once

#include <string_view>

#include "core/system/system.hpp"
#include "src/formats/source.hpp"

namespace tessera {

bool is_pdb(std::string_view bytes);
Coordinates parse_pdb(const Source& source);

}  // namespace tessera
