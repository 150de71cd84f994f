// Finding and loading the checkpoint that a resubmitted command goes on from.
#pragma once

#include <memory>

#include "src/engine/log.hpp"
#include "src/engine/run_settings.hpp"
#include "src/engine/simulation.hpp"
#include "src/formats/output/checkpoint.hpp"

namespace tessera {

void save_identity(const RunIdentity& identity, Sections& sections);

/// The newest sound checkpoint at `path` or before it, or null if there never was one. Throws InputError if all are
/// damaged, or if the checkpoint is of a run with another identity.
std::unique_ptr<CheckpointReader> find_checkpoint(const std::filesystem::path& path, const RunIdentity& identity,
                                                  Log& log);

/// Collective. Restores the state of `checkpoint`, which is null except on the root.
void resume(Simulation& simulation, CheckpointReader* checkpoint);

/// Collective. Writes a checkpoint of the present state, with `sections` added.
void save_state(Simulation& simulation, const std::filesystem::path& path, const RunIdentity& identity,
                Sections sections);

}  // namespace tessera
