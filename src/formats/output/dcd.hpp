// DCD trajectories, in the dialect that NAMD writes.
#pragma once

#include "src/formats/output/trajectory.hpp"

namespace tessera {

/// The header's 32-bit step counts stop at their greatest value. Readers find times from the frame number.
std::unique_ptr<TrajectoryWriter> open_dcd(const std::filesystem::path& path, const TrajectoryShape& shape);

}  // namespace tessera
