#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "src/cli/groups/groups.hpp"
#include "src/formats/output/trajectory.hpp"

namespace tessera {
namespace {

constexpr std::array<std::string_view, 3> progress_names = {"auto", "bar", "lines"};

void check_prefix(const Options& options, const RunSettings& settings) {
  require_folder_of(options, "output");
  std::error_code missing;
  const std::filesystem::path checkpoint = settings.file("chk");
  for (const std::filesystem::path& own : {checkpoint, previous_checkpoint(checkpoint)}) {
    if (!options.has("coordinates") || !std::filesystem::equivalent(options.text("coordinates"), own, missing))
      continue;
    options.fail("coordinates",
                 "this is the run's own checkpoint. To resume, repeat the first command; to start a new stage from "
                 "it, choose another --output");
  }
}

}  // namespace

void require_folder_of(const Options& options, std::string_view name) {
  require_folder_of(options, name, options.text(name));
}

void require_folder_of(const Options& options, std::string_view name, const std::filesystem::path& path) {
  if (!path.has_filename()) options.fail(name, fmt::format("{} is a folder; add a name to it", path.string()));
  if (std::error_code missing; !std::filesystem::is_directory(std::filesystem::absolute(path).parent_path(), missing)) {
    options.fail(name, fmt::format("there is no folder {}", path.parent_path().string()));
  }
}

OptionGroup output_options() {
  using enum OnResume;
  const ValueType interval = value::integer(0, most_steps);
  const std::vector<std::string_view> formats = trajectory_formats();
  return {"Output",
          {
              {"output", value::path("PREFIX"), "tessera", may_change,
               "run writes PREFIX.log, PREFIX.csv, PREFIX.chk and the trajectory"},
              {"energy-every", interval, "1000", may_change, "steps between rows of the CSV file; 0 for only the last"},
              {"trajectory-every", interval, "5000", must_match, "steps between frames; 0 for no trajectory"},
              {"trajectory-format", value::one_of(formats), formats.front(), must_match, "also the file's extension"},
              {"trajectory-atoms", value::text("ATOMS"), "", may_change,
               "a selection, such as \"not water\"; PREFIX.atoms.pdb then names the trajectory's atoms"},
              {"final-structure", value::repeated(value::path()), "", may_change,
               "write the end of a run or minimisation here, as .pdb, .gro or .rst7"},
              {"checkpoint-every", interval, "50000", may_change, "steps between checkpoints; 0 for only the last"},
              {"max-hours", value::number(1e-6, 1e6, value::hours), "", may_change,
               "stop with a checkpoint before this much wall time has passed"},
              {"forces", value::path(), "", may_change, "energy writes fx fy fz of each atom here, in kJ/mol/nm"},
              {"dipoles", value::path(), "", may_change,
               "energy writes a polarizable model's induced dipoles here, in e nm"},
              {"dipoles-every", interval, "", must_match,
               "steps between a polarizable model's induced dipoles in PREFIX.dipoles.csv"},
              {"json", value::flag(), "false", may_change, "print the result as one JSON object"},
              {"progress", value::one_of(progress_names), "auto", may_change, "auto shows a bar on a terminal"},
          }};
}

RunSettings choose_run_settings(const Options& options) {
  options.require("steps");
  RunSettings settings{.steps = options.integer("steps"),
                       .prefix = options.text("output"),
                       .energy_every = options.integer("energy-every"),
                       .trajectory_every = options.integer("trajectory-every"),
                       .checkpoint_every = options.integer("checkpoint-every"),
                       .trajectory_format = options.text("trajectory-format")};
  if (options.has("dipoles-every")) settings.dipoles_every = options.integer("dipoles-every");
  if (options.has("max-hours")) settings.max_seconds = 3600 * options.number("max-hours");
  const std::string& progress = options.text("progress");
  settings.progress_bar = progress == "bar" || (progress == "auto" && isatty(STDERR_FILENO) != 0);
  check_prefix(options, settings);
  return settings;
}

}  // namespace tessera
