// Amber's coordinate and restart files, as text and as NetCDF.
#pragma once

#include <string_view>

#include "core/system/system.hpp"
#include "src/formats/source.hpp"

namespace tessera {

inline constexpr double amber_velocity_unit = 2.0455;  // nm/ps, in ASCII restarts

/// The text format has no signature, so try all other formats before this one.
bool is_amber_restart(std::string_view bytes);
Coordinates parse_amber_restart(const Source& source);

/// True for the three classic formats, and for HDF5, which is what NetCDF-4 files are.
bool is_netcdf(std::string_view bytes);
Coordinates parse_netcdf_restart(const Source& source);

}  // namespace tessera
