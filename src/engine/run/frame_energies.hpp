// The energies of a trajectory's frames, for the option trajectory.
#pragma once

#include <cstdint>
#include <filesystem>

#include "src/engine/run/mutual_energies.hpp"

namespace tessera {

/// PREFIX.csv.
std::filesystem::path frame_table_path(const Options& options);

/// Collective. Evaluates each frame, writes the table, which the job must have claimed, and returns the number of
/// frames. `system`, which only the root reads, tells how to join molecules that a frame has split.
std::int64_t write_frame_energies(Job& job, const System& system, Context& context, MutualEnergies& mutual);

}  // namespace tessera
