// GROMACS's TRR format, in single precision.
#pragma once

#include "src/formats/output/trajectory.hpp"

namespace tessera {

std::unique_ptr<TrajectoryWriter> open_trr(const std::filesystem::path& path, const TrajectoryShape& shape);

}  // namespace tessera
