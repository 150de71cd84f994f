// The end of a run or minimisation as structure files for other programs.
#pragma once

#include <filesystem>
#include <span>

#include "src/engine/output/run_settings.hpp"
#include "src/engine/runtime/log.hpp"
#include "src/engine/setup/problem.hpp"
#include "src/formats/output/checkpoint.hpp"

namespace tessera {

/// On the root. Writes the checkpoint's state, with whole molecules, to each file that does not hold it already. An
/// earlier structure of the same run is replaced, and any other file is moved to a numbered backup.
void write_final_structures(std::span<const std::filesystem::path> files, CheckpointReader& reader,
                            const RunSettings& settings, const Problem& problem, Log& log);

}  // namespace tessera
