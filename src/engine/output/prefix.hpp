// The files that share a run's prefix: claiming them, and what their checkpoint says about them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "src/engine/log.hpp"
#include "src/engine/output/content_mark.hpp"
#include "src/engine/output/file_registry.hpp"
#include "src/engine/run_settings.hpp"
#include "src/formats/output/checkpoint.hpp"

namespace tessera {

/// Present in every checkpoint of a run or minimisation but that of its last step.
inline constexpr const char* unfinished_section = "run.unfinished";
/// Present in the checkpoint of step 0 if the run failed soon after.
inline constexpr const char* failed_start_section = "run.failed_start";

/// Adds the log and the checkpoints to the registry, and locks the prefix. If an earlier try failed at its start, its
/// files then move to backups. Throws InputError.
void claim_prefix(const RunSettings& settings, FileRegistry& files, Log& log);
/// Adds what dynamics writes besides.
void claim_dynamics_outputs(const RunSettings& settings, FileRegistry& files);
/// From now on the log is also kept in PREFIX.log. Throws InputError.
void open_log(const RunSettings& settings, Log& log);

/// For an output that the user names. Throws InputError if the file is a checkpoint, or a run would resume with it.
void refuse_file_of_a_run(const std::filesystem::path& path);

void record_output(Sections& checkpoint, const std::string& extension, const ContentMark& mark);
std::vector<std::string> recorded_extensions(const Sections& checkpoint);
/// Zero if the file is not recorded.
std::int64_t recorded_size(const Sections& checkpoint, const std::string& extension);
/// Whether the file starts with what was recorded. Older checkpoints hold only sizes.
bool starts_as_recorded(const std::filesystem::path& path, const Sections& checkpoint, const std::string& extension);

}  // namespace tessera
