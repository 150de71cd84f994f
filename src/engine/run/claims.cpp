#include "src/engine/run/claims.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "src/engine/checkpoint/recorded_outputs.hpp"
#include "src/engine/checkpoint/resumption.hpp"
#include "src/engine/checkpoint/state_sections.hpp"
#include "src/engine/output/report_files.hpp"
#include "src/engine/runtime/agreement.hpp"
#include "src/engine/runtime/existing_files.hpp"
#include "src/engine/settings/groups.hpp"
#include "src/engine/settings/replicas.hpp"

namespace tessera {
namespace {

constexpr std::array<std::string_view, 3> output_file_options = {"final-structure", "forces", "dipoles"};
constexpr const char* failed_at_start = "is from a run that failed at its start";

void claim_checkpoint(const std::filesystem::path& path, const std::string& role, FileRegistry& files) {
  for (const std::filesystem::path& name : {path, previous_checkpoint(path), draft_of(path)})
    files.add_output(name, role);
}

/// The checkpoint to resume from, or null. If an earlier try failed at its start, its files move to backups instead.
std::unique_ptr<CheckpointReader> checkpoint_to_resume(const RunSettings& settings, Log& log) {
  std::unique_ptr<CheckpointReader> checkpoint = open_newest_checkpoint(settings.file("chk"), log);
  if (!checkpoint || !checkpoint->sections().has(section::failed_start)) return checkpoint;
  back_up_failed_start(*checkpoint, settings, log);
  // It moves last, so that a kill on the way leaves the rest to the next job.
  move_to_backup(checkpoint->path(), failed_at_start, log);
  return open_newest_checkpoint(settings.file("chk"), log);
}

void add_inputs_of(const Options& options, FileRegistry& files) {
  for (const std::filesystem::path& path : options.files()) files.add_input(path);
  for (const Options::Entry& entry : options.entries()) {
    if (entry.option.name == "write-config") continue;
    if (!entry.option.type.hint.starts_with("FILE") || std::ranges::count(output_file_options, entry.option.name) > 0) {
      continue;
    }
    for (const std::string& path : entry.values) files.add_input(path, fmt::format("given as {}", entry.option.name));
  }
}

}  // namespace

void add_named_inputs(Job& job) { add_inputs_of(job.options, job.files); }

void claim_across_replicas(Job& job, std::span<const Options> replicas) {
  for (const Options& options : replicas) {
    add_inputs_of(options, job.files);
    for (const std::string_view name : output_file_options) {
      for (const std::string& path : options.texts(name)) {
        job.files.add_output(path, fmt::format("written as {} of replica {}", name, options.text("replica")));
      }
    }
  }
}

void claim_named_output(Job& job, std::string_view option, const std::filesystem::path& path) {
  require_folder_of(job.options, option, path);
  if (std::error_code missing; std::filesystem::is_directory(path, missing)) {
    job.options.fail(option, fmt::format("{} is a folder", path.string()));
  }
  job.files.add_output(path, fmt::format("written as {}", option));
  refuse_file_of_a_run(path);
}

void claim_dynamics_outputs(Job& job, const RunSettings& settings, const Reporters& reporters) {
  claim_report_files(reporters, settings, job.files);
  claim_checkpoint(settings.file("last-good.chk"), "the last good state after a failure", job.files);
  job.files.add_output(settings.file("last-good.pdb"), "the last good structure after a failure");
}

void check_earlier_stage(Job& job) {
  Options& options = job.options;
  if (is_ensemble(options) || !options.has("coordinates") || !is_checkpoint(options.text("coordinates"))) return;
  const std::string& path = options.text("coordinates");
  if (!open_earlier_stage(path, replica_number(options), job.input_cache).sections().has(section::unfinished)) return;
  options.refuse(Check::unfinished_stage,
                 fmt::format("{} is not the end of its run or minimisation, which has stopped early or is still going. "
                             "Let that finish first: its own command resumes it",
                             path));
}

void back_up_failed_start(const CheckpointReader& checkpoint, const RunSettings& settings, Log& log) {
  for (const std::string& extension : recorded_extensions(checkpoint.sections())) {
    move_to_backup(settings.file(extension), failed_at_start, log);
  }
}

void claim_stage(Job& job, const RunSettings& settings) {
  on_root(job.world, [&] {
    job.files.add_output(settings.file("log"), "the run's log");
    job.files.add_output(settings.file("stop"), "the run's stop file");
    claim_checkpoint(settings.file("chk"), "the run's checkpoint", job.files);
    job.files.lock(settings.prefix);
    job.resumed = checkpoint_to_resume(settings, job.log);
    if (!job.resumed) check_earlier_stage(job);
  });
}

}  // namespace tessera
