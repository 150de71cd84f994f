#include "src/engine/ensemble/stages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "src/engine/ensemble/commands.hpp"
#include "src/engine/run/claims.hpp"
#include "src/engine/runtime/agreement.hpp"
#include "src/engine/runtime/existing_files.hpp"
#include "src/engine/runtime/shared_input.hpp"
#include "src/formats/output/file.hpp"
#include "src/options/ini_file.hpp"
#include "src/options/settings_file.hpp"

namespace tessera {
namespace {

constexpr int above_all_layers = std::numeric_limits<int>::max();
constexpr const char* settings_file_options[] = {"mdp", "mdin", "namd"};

std::vector<MinimizeResult> minimize_any(Job& job) {
  return is_ensemble(job.options) ? minimize_ensemble(job) : std::vector{minimize_command(job)};
}

/// With all that a settings file adds, and the prefix that the replicas share.
Options completed(const Job& job) {
  Options options = job.options;
  options.set_command(Command::info);
  options.ignore("replica", "");
  read_together(job.world, [&] {
    if (is_ensemble(options)) {
      options = expand_ensemble(options).shared;
    } else {
      select_replica(options);
    }
  });
  return options;
}

/// The script of a later stage may read what this one's has made. A file that is there already stays as it is.
void keep_made_files(const Options& options, Log& log) {
  for (const Source& made : options.settings_file().made_files) {
    if (std::error_code missing; std::filesystem::exists(std::filesystem::symlink_status(made.name, missing))) continue;
    try {
      OutputFile draft(draft_of(made.name));
      if (draft.size() > 0) continue;  // another job is writing it, or it is someone's own
      draft.overwrite(0, std::as_bytes(std::span(made.bytes)));
      rename_durably(draft.path(), made.name);
    } catch (const OutputError& error) {
      log.warn(fmt::format("{}. This stage does not need the file, but a later one may", error.what()));
    }
  }
}

}  // namespace

std::vector<MinimizeResult> prepare_run(Job& job) {
  Options& options = job.options;
  const auto has = [&](const char* name) { return options.has(name); };
  if (!has("minimize-steps") && std::ranges::none_of(settings_file_options, has)) return {};
  const Options whole = completed(job);
  on_root(job.world, [&] { keep_made_files(whole, job.log); });
  if (!whole.has("minimize-steps")) return {};
  if (!whole.has("steps")) return minimize_any(job);
  if (options.has_placeholders("output")) options.fail("output", "with minimize-steps, the replicas need one prefix");

  const std::string prefix = whole.text("output") + ".min";
  Log log(job.world.is_root());
  Job stage(job.world, log, options);
  stage.start = job.start;
  stage.stop_requested = job.stop_requested;
  stage.options.set("output", prefix, above_all_layers, "");
  for (const char* name : {"steps", "final-structure"}) stage.options.ignore(name, "");
  std::vector<MinimizeResult> results = minimize_any(stage);
  if (!results.back().minimum.finished()) return results;

  // Restraints go on pulling towards the coordinates that were given, and not towards the minimum.
  if (!whole.has("restraint-reference") && options.has_placeholders("coordinates")) {
    options.copy("coordinates", "restraint-reference");
  } else if (!whole.has("restraint-reference")) {
    options.prefer("restraint-reference", whole.text("coordinates"), "the coordinates before the minimisation");
  }
  // For replicas, this name also stands for their own checkpoints.
  options.set("coordinates", prefix + ".chk", above_all_layers, "");
  options.ignore("minimize-steps", "");
  return {};
}

void write_config(Job& job, Options given) {
  const std::filesystem::path path = job.options.text("write-config");
  for (const char* name : settings_file_options) {
    if (given.has_placeholders(name)) given.fail(name, "one INI file cannot stand for a file for each replica");
  }
  given.set_command(Command::info);
  read_together(job.world, [&] { adopt_settings_file(given); });
  for (const char* name : settings_file_options) given.ignore(name, "");
  for (const char* name : {"write-config", "json"}) given.ignore(name, "");
  on_root(job.world, [&] {
    add_named_inputs(job);
    claim_named_output(job, "write-config", path);
    const std::filesystem::path back = std::filesystem::relative(".", std::filesystem::absolute(path).parent_path());
    const std::string text = ini_text(given, back == "." ? "" : back);
    if (read_start(path, text.size() + 1) == text) return;
    move_to_backup(path, "holds other settings", job.log);
    OutputFile(path).append(text);
  });
}

}  // namespace tessera
