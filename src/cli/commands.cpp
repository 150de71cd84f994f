#include "src/cli/commands.hpp"

#include <fmt/format.h>

#include <array>
#include <iterator>
#include <optional>
#include <sstream>
#include <utility>

#include "src/cli/build_info.hpp"
#include "src/cli/claims.hpp"
#include "src/cli/final_structures.hpp"
#include "src/cli/groups/groups.hpp"
#include "src/cli/results.hpp"
#include "src/engine/agreement.hpp"
#include "src/engine/diagnosis.hpp"
#include "src/engine/output/existing_files.hpp"
#include "src/engine/output/prefix.hpp"
#include "src/engine/stop_policy.hpp"

namespace tessera {
namespace {

LoadedInput load_and_log(Job& job) {
  job.log.line(fmt::format("tessera {} ({})", program_version(), build_description()));
  LoadedInput input = load_input(job);
  for (const std::string& line : summary_lines(job.options, input)) job.log.line(line);
  return input;
}

/// Whether the file starts with a line of three numbers.
bool holds_vectors(const std::filesystem::path& path) {
  const std::string start = read_start(path, 256);
  std::istringstream line(start.substr(0, start.find('\n')));
  Double3 vector{};
  return line >> vector.x >> vector.y >> vector.z && line.eof();
}

/// Only an earlier table of vectors is replaced.
void write_vectors(const std::filesystem::path& path, std::span<const Double3> vectors, Log& log) {
  if (!holds_vectors(path)) move_to_backup(path, "is not a table of vectors", log);
  constexpr std::size_t block_bytes = std::size_t{1} << 20;
  OutputFile file(path);
  file.cut_back(0);
  std::string text;
  for (const Double3& vector : vectors) {
    fmt::format_to(std::back_inserter(text), "{} {} {}\n", vector.x, vector.y, vector.z);
    if (text.size() > block_bytes) file.append(std::exchange(text, {}));
  }
  file.append(text);
}

}  // namespace

void run_command(Job& job) {
  catch_stop_signals();
  job.options.require("topology");
  RunSettings settings;
  agree(job.world, [&] { settings = choose_run_settings(job.options); });
  job.files.keeps_client_files = true;
  on_root(job.world, [&] {
    add_named_inputs(job);
    claim_dynamics_outputs(settings, job.files);
  });
  const FinalStructures final_structures(job);
  claim_stage(job, settings);
  LoadedInput input = load_and_log(job);
  if (const auto warning = time_step_warning(input.problem)) job.log.warn(*warning);
  for (const std::string& caution : input.problem.cautions) job.log.warn(caution);
  settings.job_start = job.start;
  settings.trajectory_atoms = std::move(input.trajectory_atoms);
  settings.identity = input.identity;
  const Machine machine(job.world, choose_machine(job.options), job.log);
  Simulation simulation(machine, input.problem, job.log, make_couplings(job.options, input.problem));
  const RunResult result = run_dynamics(simulation, std::move(input.start), settings, job.files, job.log);
  if (result.finished) final_structures.write(settings, input.problem);
  print_run(job, result);
}

void minimize_command(Job& job) {
  catch_stop_signals();
  job.options.require("topology");
  job.options.prefer("steps", "5000", "default");
  RunSettings settings;
  agree(job.world, [&] { settings = choose_run_settings(job.options); });
  on_root(job.world, [&] { add_named_inputs(job); });
  const FinalStructures final_structures(job);
  claim_stage(job, settings);
  LoadedInput input = load_and_log(job);
  settings.job_start = job.start;
  settings.identity = input.identity;
  mark_as_minimization(settings.identity);
  widen_lists_for_minimization(input.problem);
  const Machine machine(job.world, choose_machine(job.options), job.log);
  Simulation simulation(machine, input.problem, job.log);
  const MinimizationResult result =
      run_minimization(simulation, *input.start, settings, job.options.number("force-tolerance"), job.files, job.log);
  if (result.finished()) final_structures.write(settings, input.problem);
  print_minimum(job, input.problem, result);
}

void energy_command(Job& job) {
  const std::array<std::string_view, 2> outputs = {"forces", "dipoles"};
  on_root(job.world, [&] {
    add_named_inputs(job);
    for (const auto& output : outputs) {
      if (job.options.has(output)) claim_named_output(job, output, job.options.text(output));
    }
  });
  const LoadedInput input = load_and_log(job);
  const Machine machine(job.world, choose_machine(job.options), job.log);
  Simulation simulation(machine, input.problem, job.log);
  simulation.load(*input.start);
  const Evaluation evaluation = simulation.evaluate();
  for (const auto& output : outputs) {
    if (!job.options.has(output)) continue;
    const std::vector<Double3> vectors =
        output == "forces" ? simulation.backend().gather_forces() : simulation.backend().gather_output(output);
    on_root(job.world, [&] { write_vectors(job.options.text(output), vectors, job.log); });
  }
  print_energy(job, input.problem, evaluation);
}

void bench_command(Job& job) {
  job.options.prefer("steps", "2000", "default");
  if (job.options.integer("steps") == 0) job.options.fail("steps", "there must be some to time");
  LoadedInput input = load_and_log(job);
  const Machine machine(job.world, choose_machine(job.options), job.log);
  Simulation simulation(machine, input.problem, job.log, make_couplings(job.options, input.problem));
  simulation.load(*input.start);
  input.start.reset();
  simulation.prepare_dynamics();
  const double setup_seconds = seconds_since(job.start);
  const BenchResult result = benchmark(simulation, job.options.integer("steps"), job.options.integer("energy-every"));
  print_bench(job, machine, simulation, result, setup_seconds);
}

void info_command(Job& job) {
  std::optional<LoadedInput> input;
  if (job.options.has("topology") || job.options.has("coordinates")) input = load_input(job);
  Log unheard(false);
  print_info(job, Machine(job.world, choose_machine(job.options), unheard), input ? &*input : nullptr);
}

}  // namespace tessera
