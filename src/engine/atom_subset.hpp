// Trajectories of some of the atoms. `chosen` lists those of one copy in ascending order, and applies to every copy.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "src/engine/problem.hpp"

namespace tessera {

/// Leaves all positions if none is chosen.
void keep_chosen(std::vector<Float3>& positions, std::span<const int> chosen, const Problem& problem);

/// Writes a frame of the chosen atoms as a structure, which gives analysis programs their names. On the root.
void write_chosen_structure(const std::filesystem::path& path, std::span<const int> chosen, const Problem& problem,
                            const Cell& cell, std::span<const Float3> frame);

}  // namespace tessera
