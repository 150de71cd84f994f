// Telling the user what a fault means, or that one is likely, and where to look.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "domain/backend.hpp"
#include "src/engine/problem.hpp"

namespace tessera {

/// Names the step, the atom and the cause. Given all atoms, it also names one that overlaps the culprit.
std::string diagnose(const Fault& fault, const Problem& problem, const Cell& cell, std::span<const AtomState> atoms);

/// A warning that names the fastest flexible bond if the time step is too long for it, as it is for a bond to hydrogen
/// at 2 fs or to a carbon that repartitioning has left too light.
std::optional<std::string> time_step_warning(const Problem& problem);

}  // namespace tessera
