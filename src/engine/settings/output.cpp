#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "core/nonbonded/nonbonded_model.hpp"
#include "src/engine/output/alchemy_tables.hpp"
#include "src/engine/output/client_files.hpp"
#include "src/engine/output/energy_table.hpp"
#include "src/engine/output/trajectory.hpp"
#include "src/engine/output/vector_table.hpp"
#include "src/engine/settings/alchemy/lambdas.hpp"
#include "src/engine/settings/groups.hpp"
#include "src/formats/output/trajectory.hpp"
#include "src/formats/selection/selection.hpp"
#include "src/options/field_lists.hpp"

namespace tessera {
namespace {

constexpr std::array<std::string_view, 3> progress_names = {"auto", "bar", "lines"};

void check_prefix(const Options& options, const RunSettings& settings) {
  require_folder_of(options, "output", settings.prefix);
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

std::int64_t interval(const Options& options, std::string_view name) {
  return options.has(name) ? options.integer(name) : 0;
}

void add_trajectories(const Options& options, Reporters& all) {
  if (options.has("trajectory")) {
    options.fail("trajectory",
                 "it names the input of energy; run names its trajectory by output and trajectory-format");
  }
  const std::string& format = options.text("trajectory-format");
  const std::int64_t first = interval(options, "trajectory-every"), second = interval(options, "trr-every");
  if (first > 0 && second > 0 && format == "trr") options.fail("trr-every", "the trajectory-format is trr already");
  const auto wants = [&](std::string_view name) {
    if (!options.has(name) || !options.boolean(name)) return false;
    if (first > 0 && second == 0 && !hold_vectors(format)) {
      options.fail(
          name, fmt::format("{} frames cannot hold them; give trr-every, or a trajectory-format of trr or nc", format));
    }
    return true;
  };
  const bool velocities = wants("trajectory-velocities"), forces = wants("trajectory-forces");
  if (first > 0)
    all.push_back(
        make_trajectory(format, first, hold_vectors(format) ? FrameContents{velocities, forces} : FrameContents{}));
  if (second > 0) all.push_back(make_trajectory("trr", second, {velocities, forces, true}));
}

}  // namespace

void require_folder_of(const Options& options, std::string_view name, const std::filesystem::path& path) {
  if (!path.has_filename()) options.fail(name, fmt::format("{} is a folder; add a name to it", path.string()));
  if (std::error_code missing; !std::filesystem::is_directory(std::filesystem::absolute(path).parent_path(), missing)) {
    options.fail(name, fmt::format("there is no folder {}", path.parent_path().string()));
  }
}

OptionGroup output_options() {
  using enum OnResume;
  const ValueType steps = value::steps(0, most_steps);
  const std::vector<std::string_view> formats = trajectory_formats();
  return {
      "Output",
      {
          {"output", value::path("PREFIX"), "tessera", may_change,
           "run writes PREFIX.log, PREFIX.csv, PREFIX.chk and the trajectory"},
          {"energy-every", steps, "1000", may_change, "steps between rows of the CSV file; 0 for only the last"},
          {"trajectory-every", steps, "5000", must_match, "steps between frames; 0 for no trajectory"},
          {"trajectory-format", value::one_of(formats), formats.front(), must_match, "also the file's extension"},
          {"trajectory-atoms", value::text("ATOMS"), "", may_change,
           "a selection, such as \"not water\"; PREFIX.atoms.pdb then names the trajectory's atoms"},
          {"trr-every", steps, "", must_match, "steps between frames of all atoms in a second trajectory, PREFIX.trr"},
          {"trajectory-velocities", value::boolean(), "", must_match, "add velocities to TRR and NetCDF frames"},
          {"trajectory-forces", value::boolean(), "", must_match, "likewise forces"},
          {"final-structure", value::repeated(value::path()), "", may_change,
           "write the end of a run or minimisation here, as .pdb, .gro or .rst7"},
          {"checkpoint-every", steps, "50000", may_change,
           "steps between checkpoints; 0 for only the first and the last"},
          {"max-hours", value::number(1e-6, 1e6, value::hours), "", may_change,
           "stop with a checkpoint before this much wall time has passed"},
          {"forces", value::path(), "", may_change, "energy writes fx fy fz of each atom here, in kJ/mol/nm"},
          {"trajectory", value::path(), "", may_change,
           "energy evaluates each frame of this DCD, XTC, TRR or NetCDF file, and writes PREFIX.csv"},
          {"energy-between", field_list("ATOMS,ATOMS"), "", may_change,
           "energy also gives the Coulomb and Lennard-Jones energies between these two selections"},
          {"dipoles", value::path(), "", may_change,
           "energy writes a polarizable model's induced dipoles here, in e nm"},
          {"dipoles-every", steps, "", must_match,
           "steps between a polarizable model's induced dipoles in PREFIX.dipoles.csv"},
          {"write-config", value::path(), "", may_change,
           "info writes the settings here, as an INI file that gives the same run"},
          {"json", value::flag(), "false", may_change, "print the result as one JSON object"},
          {"progress", value::one_of(progress_names), "auto", may_change, "auto shows a bar on a terminal"},
      }};
}

RunSettings choose_run_settings(const Options& options) {
  if (options.command() == Command::run && options.has("minimize-steps")) {
    options.fail("minimize-steps", "that is a stage of its own; call prepare_run before the run");
  }
  options.require("steps");
  RunSettings settings{.steps = options.integer("steps"),
                       .prefix = options.text("output"),
                       .checkpoint_every = options.integer("checkpoint-every")};
  if (options.has("max-hours")) settings.max_seconds = 3600 * options.number("max-hours");
  const std::string& progress = options.text("progress");
  settings.progress_bar = progress == "bar" || (progress == "auto" && isatty(STDERR_FILENO) != 0);
  check_prefix(options, settings);
  return settings;
}

// Clients' files come first, so that a checkpoint does not count what clients write while the others evaluate forces.
Reporters choose_reporters(const Options& options) {
  Reporters all;
  all.push_back(make_client_files());
  all.push_back(make_energy_table(interval(options, "energy-every")));
  add_trajectories(options, all);
  if (const auto n = interval(options, "dipoles-every")) all.push_back(make_vector_table("dipoles", n));
  if (!asks_for_alchemy(options)) return all;
  if (const auto n = interval(options, "dhdl-every")) {
    all.push_back(
        make_dhdl_table(n, options.has("dhdl-energy") ? options.choice<DhdlEnergy>("dhdl-energy") : DhdlEnergy::none));
  }
  if (const auto switching = read_lambda_schedule(options).switching) {
    all.push_back(make_work_table(switching->steps, options.has("replica") ? options.integer("replica") : 0));
  }
  return all;
}

std::vector<int> choose_trajectory_atoms(Options& options, const System& system, RunIdentity& identity) {
  constexpr const char* option = "trajectory-atoms";
  if (options.integer("trajectory-every") == 0) options.ignore(option, "there is no trajectory");
  if (!options.has(option)) return {};
  std::vector<int> atoms;
  try {
    atoms = make_selector(options, system).select(options.text(option));
  } catch (const InputError& error) {
    options.fail(option, error.what());
  }
  if (atoms.size() == system.atoms.size()) return {};
  const auto digest = checksum_of({reinterpret_cast<const char*>(atoms.data()), atoms.size() * sizeof(int)});
  identity.settings[option] = {fmt::format("{} atoms (digest {:08x})", atoms.size(), digest), false};
  return atoms;
}

void require_term_outputs(const Options& options, const Physics& physics) {
  if (physics.interactions.model && physics.interactions.model->has_output("dipoles")) return;
  for (const auto* name : {"dipoles", "dipoles-every"}) {
    if (options.has(name)) options.fail(name, "only a polarizable system has induced dipoles");
  }
}

}  // namespace tessera
