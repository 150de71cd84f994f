// GROMACS's XTC trajectories, with positions rounded to 0.001 nm.
#pragma once

#include "src/formats/output/trajectory.hpp"

namespace tessera {

/// A frame's 32-bit step is the true one modulo 2^31, since readers take a negative step for an error.
std::unique_ptr<TrajectoryWriter> open_xtc(const std::filesystem::path& path, const TrajectoryShape& shape);

}  // namespace tessera
