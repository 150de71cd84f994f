// The files that a command's options name, entered in its registry before anything is written.
#pragma once

#include <string_view>

#include "src/cli/job.hpp"

namespace tessera {

/// On the root. Adds the files that options name for reading, even those that this command does not use.
void add_named_inputs(Job& job);

/// On the root. Adds an output that the option names. Throws InputError if it could not or must not be written.
void claim_named_output(Job& job, std::string_view option, const std::filesystem::path& path);

/// Collective. Claims and locks the prefix of a run or minimisation, and refuses to start a new one from the
/// checkpoint of a stage that has not finished.
void claim_stage(Job& job, const RunSettings& settings);

}  // namespace tessera
