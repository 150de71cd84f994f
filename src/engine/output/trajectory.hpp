// The trajectory, with whole molecules, of all atoms or of `Problem::trajectory_atoms`.
#pragma once

#include "src/engine/output/reporter.hpp"

namespace tessera {

/// `format` is one of `trajectory_formats`, and also the file's extension.
std::unique_ptr<Reporter> make_trajectory(const std::string& format, std::int64_t interval);

}  // namespace tessera
