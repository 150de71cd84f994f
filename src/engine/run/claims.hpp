// The files that a command's options name, entered in its registry before anything is written.
#pragma once

#include <span>
#include <string_view>

#include "src/engine/context/job.hpp"
#include "src/engine/output/reporter.hpp"

namespace tessera {

/// On the root. Adds the files that options name for reading, even those that this command does not use.
void add_named_inputs(Job& job);

/// On the root of an ensemble's job. Adds the files that the replicas' options name, so that none writes another's.
void claim_across_replicas(Job& job, std::span<const Options> replicas);

/// On the root. Adds an output that the option names. Throws InputError if it could not or must not be written.
void claim_named_output(Job& job, std::string_view option, const std::filesystem::path& path);

/// On the root. Adds what a run of dynamics writes besides its log and its checkpoint.
void claim_dynamics_outputs(Job& job, const RunSettings& settings, const Reporters& reporters);

/// On the root. Refuses coordinates that are the checkpoint of a stage that has not finished.
void check_earlier_stage(Job& job);

/// On the root. Moves the files that the checkpoint of a failed start records to backups.
void back_up_failed_start(const CheckpointReader& checkpoint, const RunSettings& settings, Log& log);

/// Collective. Claims the log and the checkpoint of a run or minimisation, locks its prefix, and then opens the
/// checkpoint to resume from as `job.resumed`. Refuses to start a new stage from one that has not finished.
void claim_stage(Job& job, const RunSettings& settings);

}  // namespace tessera
