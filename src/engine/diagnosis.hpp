// Telling the user what a fault means and where to look.
#pragma once

#include <span>
#include <string>

#include "domain/backend.hpp"
#include "src/engine/problem.hpp"

namespace tessera {

/// Names the step, the atom and the cause. Given all atoms, it also names one that overlaps the culprit.
std::string diagnose(const Fault& fault, const Problem& problem, const Cell& cell, std::span<const AtomState> atoms);

}  // namespace tessera
