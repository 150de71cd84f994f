// The trajectory, with whole molecules, of all atoms or of `Problem::trajectory_atoms`.
#pragma once

#include "src/engine/output/reporter.hpp"

namespace tessera {

/// What frames hold beside the positions and the cell.
struct FrameContents {
  bool velocities = false, forces = false;  // only in formats that `hold_vectors`
  bool all_atoms = false;                   // whatever the problem's trajectory atoms are
};

/// `format` is one of `trajectory_formats`, and also the file's extension.
std::unique_ptr<Reporter> make_trajectory(const std::string& format, std::int64_t interval,
                                          const FrameContents& contents = {});

}  // namespace tessera
