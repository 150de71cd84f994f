#include "src/cli/claims.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "src/cli/groups/groups.hpp"
#include "src/engine/agreement.hpp"
#include "src/engine/output/prefix.hpp"

namespace tessera {
namespace {

constexpr std::array<std::string_view, 3> output_file_options = {"final-structure", "forces", "dipoles"};

void check_earlier_stage(Options& options, const RunSettings& settings) {
  const std::filesystem::path own = settings.file("chk");
  std::error_code missing;
  if (std::filesystem::exists(own, missing) || std::filesystem::exists(previous_checkpoint(own), missing)) return;
  if (!options.has("coordinates") || !is_checkpoint(options.text("coordinates"))) return;
  const std::string& path = options.text("coordinates");
  if (!CheckpointReader(path).sections().has(unfinished_section)) return;
  options.refuse(Check::unfinished_stage,
                 fmt::format("{} is not the end of its run or minimisation, which has stopped early or is still going. "
                             "Let that finish first: its own command resumes it",
                             path));
}

}  // namespace

void add_named_inputs(Job& job) {
  for (const Options::Entry& entry : job.options.entries()) {
    if (!entry.option.type.hint.starts_with("FILE") || std::ranges::count(output_file_options, entry.option.name) > 0) {
      continue;
    }
    for (const std::string& path : entry.values)
      job.files.add_input(path, fmt::format("given as {}", entry.option.name));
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

void claim_stage(Job& job, const RunSettings& settings) {
  on_root(job.world, [&] {
    claim_prefix(settings, job.files, job.log);
    check_earlier_stage(job.options, settings);
  });
}

}  // namespace tessera
