#include "src/engine/minimization.hpp"

#include <fmt/core.h>

#include <optional>

#include "src/engine/agreement.hpp"
#include "src/engine/resumption.hpp"

namespace tessera {
namespace {

constexpr const char* limits_section = "minimization.limits";
constexpr const char* minimum_section = "minimization.result";

std::shared_ptr<OutputFile> lock_prefix(const RunSettings& settings) {
  std::shared_ptr<OutputFile> file;
  try {
    file = std::make_shared<OutputFile>(settings.file("log"));
  } catch (const OutputError& error) {
    throw InputError(error.what());
  }
  if (file->try_lock() != OutputFile::Lock::held_by_another) return file;
  throw InputError(fmt::format("another job is running with the output prefix {}: it has locked {}",
                               settings.prefix.string(), file->path().string()));
}

void log_outcome(const Minimum& minimum, const MinimizationLimits& limits, const Problem& problem, Log& log) {
  const std::string force = fmt::format("the largest force is {:.4g} kJ/mol/nm, on {}", minimum.largest_force,
                                        problem.describe(minimum.atom));
  if (minimum.reason == Minimum::tolerance) {
    return log.line(fmt::format("Converged in {} steps: {}", minimum.steps, force));
  }
  log.warn(fmt::format("the force-tolerance of {:g} was not reached, since {} {} steps: {}", limits.tolerance,
                       minimum.reason == Minimum::step_limit ? "the limit is" : "the energy stopped falling after",
                       minimum.steps, force));
}

}  // namespace

MinimizationResult run_minimization(Simulation& simulation, const Start& start, RunSettings settings, double tolerance,
                                    Log& log) {
  const World& world = simulation.world();
  const MinimizationLimits limits{settings.steps, tolerance};
  // So that neither a run nor a minimisation takes the other's checkpoint for its own.
  settings.identity.settings["the command"] = {"minimize", false};

  std::shared_ptr<OutputFile> log_file;
  std::optional<MinimizationResult> result;
  on_root(world, [&] {
    const auto checkpoint = find_checkpoint(settings.file("chk"), settings.identity, log);
    if (checkpoint && checkpoint->sections().get<MinimizationLimits>(limits_section) == limits) {
      result = checkpoint->sections().get<MinimizationResult>(minimum_section);
    } else {
      log_file = lock_prefix(settings);
    }
  });
  world.broadcast(std::span(&result, 1));
  if (result) {
    log.line(fmt::format("The minimisation has already finished, and its result is {}", settings.file("chk").string()));
    return *result;
  }

  on_root(world, [&] { log.keep_in(log_file); });
  simulation.load(start);
  const MinimizationResult made{minimize(simulation, limits, log), simulation.evaluate()};
  Sections sections;
  simulation.save(sections);
  save_identity(settings.identity, sections);
  sections.put(limits_section, limits);
  sections.put(minimum_section, made);
  const std::vector<AtomState> atoms = simulation.backend().gather_atoms();
  on_root(world, [&] { write_checkpoint(settings.file("chk"), sections, std::as_bytes(std::span(atoms))); });
  log_outcome(made.minimum, limits, simulation.problem(), log);
  return made;
}

}  // namespace tessera
