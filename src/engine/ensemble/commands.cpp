// The commands that take the replicas one at a time.
#include "src/engine/ensemble/commands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "src/engine/ensemble/replica_set.hpp"
#include "src/engine/run/claims.hpp"
#include "src/engine/runtime/agreement.hpp"

namespace tessera {
namespace {

/// Collective. Runs the command for one replica on all ranks. Its log has a file of its own, if the command keeps one.
template <class Result>
Result run_alone(const Job& job, const Options& options, InputCache& cache, Result (*command)(Job&)) {
  const int number = replica_number(options).value();
  job.log.line(fmt::format("Replica {}", number));
  Log log(job.world.is_root());
  Job own(job.world, log, options);
  own.start = job.start;
  own.stop_requested = job.stop_requested;
  own.input_cache = &cache;
  std::optional<Result> result;
  name_replica_in_errors(number, [&] { result = command(own); });
  return std::move(result).value();
}

bool minimize_alike(const Options& given, const Options& shared, const std::vector<Options>& replicas) {
  const auto is_for_dynamics = [](std::string_view name) {
    const auto has_it = [&](const OptionGroup& group) {
      return std::ranges::count(group.options, name, &Option::name) > 0;
    };
    return name == "solute-temperature" ||
           (name != "steps" && (has_it(dynamics_options()) || has_it(ensemble_options())));
  };
  return shared.texts("coordinates") == replicas.front().texts("coordinates") && !given.has_placeholders("output") &&
         !given.has_placeholders("final-structure") &&
         std::ranges::all_of(differing_options(replicas), is_for_dynamics) && !starts_from_ensemble(replicas.front());
}

}  // namespace

std::vector<MinimizeResult> minimize_ensemble(Job& job) {
  job.options.set_command(Command::minimize);
  const Options given = job.options;
  const std::vector<Options> replicas = expand_options(job);
  bool alike = false;
  on_root(job.world, [&] { alike = minimize_alike(given, job.options, replicas); });
  job.world.broadcast(std::span(&alike, 1));
  if (alike) {
    on_root(job.world, [&] { add_named_inputs(job); });
    job.log.line("The replicas differ in nothing that a minimisation depends on, so one serves them all");
    for (const auto* name : {"replicas", "replica-table", "temperatures", "exchange-every"})
      job.options.ignore(name, "");
    return {minimize_command(job)};
  }
  on_root(job.world, [&] { claim_across_replicas(job, replicas); });
  InputCache cache;
  std::vector<MinimizeResult> results;
  for (const Options& options : replicas) {
    if (!results.emplace_back(run_alone(job, options, cache, minimize_command)).minimum.finished()) break;
  }
  return results;
}

std::vector<EnergyResult> energy_of_ensemble(Job& job) {
  job.options.set_command(Command::energy);
  const std::vector<Options> replicas = expand_options(job);
  on_root(job.world, [&] { claim_across_replicas(job, replicas); });
  InputCache cache;
  std::vector<EnergyResult> results;
  for (const Options& options : replicas) results.push_back(run_alone(job, options, cache, energy_command));
  return results;
}

InfoResult info_on_ensemble(Job& job) {
  job.options.set_command(Command::info);
  const std::vector<Options> replicas = expand_options(job);
  job.options = replicas.front();
  InfoResult result = info_command(job);
  result.replicas = static_cast<int>(replicas.size());
  result.replica_lines = describe_replicas(replicas);
  for (int rank = 0; rank < job.world.size(); ++rank) {
    result.machine.ranks[rank] += ", " + describe_share({result.replicas, job.world.size()}, rank);
  }
  return result;
}

}  // namespace tessera
