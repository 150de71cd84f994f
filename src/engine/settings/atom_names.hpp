// Where an OpenMM System, which has no names or residues, gets them from.
#pragma once

#include <string>

#include "core/system/system.hpp"
#include "src/options/options.hpp"

namespace tessera {

/// Names an unnamed system after the first that has names of: the option atom-names, the coordinates, and the
/// restraints' reference. Returns the names as checkpoints keep them, or nothing if it gave the system none.
std::string choose_atom_names(Options& options, const Coordinates& coordinates, System& system);

}  // namespace tessera
