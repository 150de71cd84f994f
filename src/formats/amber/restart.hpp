// Amber's coordinate and restart files, as text and as NetCDF.
#pragma once

#include <string_view>

#include "core/system/system.hpp"
#include "src/formats/source.hpp"

namespace tessera {

inline constexpr double amber_velocity_unit = 2.0455;  // nm/ps, in ASCII restarts

/// The format has no signature, so ask this last.
bool is_amber_restart(std::string_view bytes);
Coordinates parse_amber_restart(const Source& source);

/// Also true for HDF5, which `parse_netcdf_restart` refuses by name.
bool is_netcdf(std::string_view bytes);
Coordinates parse_netcdf_restart(const Source& source);

}  // namespace tessera
