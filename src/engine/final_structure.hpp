// The end of a run or minimisation as structure files for other programs.
#pragma once

#include <filesystem>
#include <span>

#include "src/engine/log.hpp"
#include "src/engine/problem.hpp"

namespace tessera {

/// On the root. Writes the checkpoint's state, with whole molecules, to each file that is missing or no newer than the
/// checkpoint. So a job that was killed after its last checkpoint makes up for it when it is submitted again.
void write_final_structures(std::span<const std::filesystem::path> files, const std::filesystem::path& checkpoint,
                            const Problem& problem, Log& log);

}  // namespace tessera
