// NAMD's restart files: binary .coor and .vel in either byte order, and .xsc.
#pragma once

#include <string_view>
#include <vector>

#include "core/system/system.hpp"
#include "src/formats/source.hpp"

namespace tessera::charmm {

/// Also true of one that is cut off. Positions and velocities look alike.
bool is_namd_binary(std::string_view bytes);
/// From 2^24 atoms on, `is_namd_binary` needs the whole file. This tells whether the count at its start is that large.
bool may_start_large_namd_binary(std::string_view start);
Coordinates read_namd_positions(const Source& source);
std::vector<Double3> read_namd_velocities(const Source& source);

/// Sets the cell from an .xsc file, or from the last line of an .xst file. Unless its first vector lies along x and
/// its second in the xy plane, positions and velocities are turned with it until they do.
void apply_extended_system(const Source& source, Coordinates& coordinates);

}  // namespace tessera::charmm
