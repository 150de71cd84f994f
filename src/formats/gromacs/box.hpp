// The line that holds the box in .gro and .g96 files.
#pragma once

#include <string_view>

#include "core/system/system.hpp"
#include "src/formats/text.hpp"

namespace tessera::gromacs {

/// Sets the cell from the fields of a line: three numbers or nine, which any text may follow. A box of zeros is no box.
/// As in GROMACS, of four to eight numbers only the first three count; `coordinates` gets a note if that loses
/// anything.
void read_box(const std::vector<std::string_view>& fields, const Place& place, Coordinates& coordinates);

}  // namespace tessera::gromacs
