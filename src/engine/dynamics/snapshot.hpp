// All that a simulation needs in order to go on with the same bits, in memory or in a checkpoint file.
#pragma once

#include <filesystem>
#include <vector>

#include "src/engine/checkpoint/identity.hpp"
#include "src/engine/dynamics/simulation.hpp"

namespace tessera {

/// What a checkpoint holds, kept in memory. Only the root's snapshot is complete.
struct Snapshot {
  Sections sections;
  std::vector<AtomState> atoms;  // in global order
};

// These functions are collective.

/// It includes the state of the couplings and of the clients.
Snapshot take_snapshot(Simulation& simulation, const RunIdentity& identity);
/// Throws InputError, and changes nothing, if the snapshot has another identity.
void restore_snapshot(Simulation& simulation, const Snapshot& snapshot, const RunIdentity& identity);

/// The same without the check. Only the root's arguments are read.
void restore_state(Simulation& simulation, const Sections& sections, std::span<const AtomState> atoms);

/// Writes the present state, without that of the clients, to a checkpoint file that also gets `sections`.
void save_checkpoint(Simulation& simulation, const std::filesystem::path& path, const RunIdentity& identity,
                     Sections sections);
/// Restores the state in `checkpoint`, which is null except on the root. Only one copy of the system at a time is read.
void restore_checkpoint(Simulation& simulation, CheckpointReader* checkpoint);

}  // namespace tessera
