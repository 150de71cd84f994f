// Finding the checkpoint that a resubmitted command goes on from.
#pragma once

#include <filesystem>
#include <memory>

#include "src/engine/checkpoint/identity.hpp"
#include "src/engine/runtime/log.hpp"

namespace tessera {

/// The checkpoint at `path` or, if that is damaged or missing, the one before it. Null if there never was one. Throws
/// InputError if all are damaged.
std::unique_ptr<CheckpointReader> open_newest_checkpoint(const std::filesystem::path& path, Log& log);

/// Throws InputError, listing what has changed, if a run with another identity wrote the checkpoint.
void require_same_run(const CheckpointReader& checkpoint, const RunIdentity& identity);

}  // namespace tessera
