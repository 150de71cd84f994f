// Trajectories in Amber's NetCDF convention.
#pragma once

#include "src/formats/output/trajectory.hpp"

namespace tessera {

/// Frames have times but no steps.
std::unique_ptr<TrajectoryWriter> open_amber_netcdf(const std::filesystem::path& path, const TrajectoryShape& shape);

}  // namespace tessera
