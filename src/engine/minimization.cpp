#include "src/engine/minimization.hpp"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "src/engine/agreement.hpp"
#include "src/engine/output/prefix.hpp"
#include "src/engine/resumption.hpp"
#include "src/engine/server/force_server.hpp"
#include "src/engine/stop_policy.hpp"

namespace tessera {
namespace {

constexpr const char* limits_section = "minimization.limits";
constexpr const char* minimum_section = "minimization.result";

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

MinimizationResult run_minimization(Simulation& simulation, const Start& start, const RunSettings& settings,
                                    double tolerance, FileRegistry& files, Log& log) {
  const World& world = simulation.world();
  const MinimizationLimits limits{settings.steps, tolerance};

  std::unique_ptr<CheckpointReader> checkpoint;
  std::optional<MinimizationResult> earlier;
  on_root(world, [&] {
    checkpoint = find_checkpoint(settings.file("chk"), settings.identity, log);
    if (checkpoint && checkpoint->sections().get<MinimizationLimits>(limits_section) == limits) {
      earlier = checkpoint->sections().get<MinimizationResult>(minimum_section);
    }
  });
  world.broadcast(std::span(&earlier, 1));
  if (earlier && earlier->finished()) {
    on_root(world, [&] { set_checkpoint_flag(checkpoint->path(), unfinished_section, false); });
    log.line(fmt::format("The minimisation has already finished, and its result is {}", settings.file("chk").string()));
    return *earlier;
  }

  if (earlier) {
    resume(simulation, checkpoint.get());
    log.line(fmt::format("Resuming from the checkpoint at step {}", earlier->minimum.steps));
  } else {
    simulation.load(start);
  }
  on_root(world, [&] {
    files.confirm_locks();
    open_log(settings, log);
    // One with other limits is about to be replaced, so no stage should start from it meanwhile.
    if (checkpoint) set_checkpoint_flag(checkpoint->path(), unfinished_section, true);
  });
  ForceServer* server = simulation.server();
  if (server != nullptr) server->expect_minimization();
  StopPolicy stop_policy(world, settings, 0, 1);
  StopReason stop = StopReason::none;
  const auto must_stop = [&](std::int64_t step) {
    return (stop = stop_policy.poll(step, files.has_lost_a_lock())) != StopReason::none;
  };
  const MinimizationResult made{
      minimize(simulation, limits, earlier ? std::optional(earlier->minimum) : std::nullopt, must_stop, log),
      simulation.evaluate()};
  Sections sections;
  sections.put(limits_section, limits);
  sections.put(minimum_section, made);
  if (!made.finished()) sections.content[unfinished_section] = "";
  if (server != nullptr) {
    server->save(0, sections);
    server->log_times(0);
  }
  on_root(world, [&] { files.confirm_locks(); });
  save_state(simulation, settings.file("chk"), settings.identity, std::move(sections));
  if (made.finished()) {
    log_outcome(made.minimum, limits, simulation.problem(), log);
  } else {
    log.line(fmt::format("Stopped by {} at step {} with a checkpoint. The same command resumes", describe(stop),
                         made.minimum.steps));
  }
  return made;
}

}  // namespace tessera
