// The option trajectory-atoms.
#pragma once

#include <vector>

#include "core/system/system.hpp"
#include "src/cli/options.hpp"
#include "src/engine/run_settings.hpp"

namespace tessera {

/// The atoms of one copy, or none to stand for all. The identity gets the atoms rather than the selection's words,
/// whose meaning an index file can change.
std::vector<int> choose_trajectory_atoms(Options& options, const System& system, RunIdentity& identity);

}  // namespace tessera
