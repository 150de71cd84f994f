#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "src/engine/ensemble/commands.hpp"
#include "src/engine/ensemble/walkers.hpp"
#include "src/engine/settings/alchemy/lambdas.hpp"

namespace tessera {
namespace {

class EnsembleBench {
 public:
  explicit EnsembleBench(ReplicaSet& replicas) : replicas_(replicas), walkers_(replicas) {
    intervals_ = {schedule_period, walkers_.exchange_every()};
    for (const Options& options : replicas.options()) {
      intervals_.insert(
          {options.integer("energy-every"), asks_for_alchemy(options) ? options.integer("dhdl-every") : 0});
    }
    intervals_.erase(0);
    replicas.for_each([&](Replica& replica) {
      Reporters reporters;
      reporters.push_back(make_callback_reporter(replica.job.options.integer("energy-every"),
                                                 [](ReportedStep& now) { now.simulation().observe(); }));
      if (const auto& schedule = replica.context->problem().physics.alchemy) {
        reporters.push_back(make_callback_reporter(
            schedule->report_every, [](ReportedStep& now) { respond_to_schedule(now.simulation(), true); }));
      }
      const Context::Scope scope(*replica.context);
      walkers_.add(replica, std::move(reporters), most_steps).start(replica.number, false, nullptr);
    });
    wait();
    replicas.finish_reading();
  }

  /// With the checks, energies and exchanges of a run.
  void take_steps(std::int64_t count) {
    for (const std::int64_t last = step_ + count; step_ < last;) {
      std::int64_t pause = last;
      for (const std::int64_t interval : intervals_) pause = std::min(pause, next_multiple(step_, interval));
      walkers_.advance_to(step_ = pause);
      if (falls_on(step_, walkers_.exchange_every()) && !walkers_.exchange(step_)) break;
    }
    wait();
  }

 private:
  void wait() {
    walkers_.for_each([](Walker& walker) { walker.finish_steps(); });
    walkers_.for_each([](Walker& walker) { walker.wait(); });
    replicas_.for_each([&](Replica& replica) {
      if (const auto& failure = walkers_.local()[replicas_.index_of(replica.number)].failure()) {
        throw SimulationError(*failure);
      }
    });
  }

  ReplicaSet& replicas_;
  Walkers walkers_;
  std::set<std::int64_t> intervals_;  // at whose multiples all walkers pause
  std::int64_t step_ = 0;
};

}  // namespace

BenchResult bench_ensemble(Job& job) {
  job.options.set_command(Command::bench);
  if (job.options.has_placeholders("steps")) job.options.fail("steps", "bench times as many for each replica");
  ReplicaSet replicas(job);
  job.options.prefer("steps", default_bench_steps, "default");
  const std::int64_t steps = job.options.integer("steps");
  if (steps == 0) job.options.fail("steps", "there must be some to time");
  replicas.make_contexts();
  EnsembleBench bench(replicas);
  const double setup_seconds = seconds_since(job.start);

  // Every migration interval divides the schedule's period, and the warm-up must get past the first polls.
  StepTimings timings = plan_timings(steps, schedule_period);
  bench.take_steps(timings.warm_up_steps);
  const Clock::time_point start = Clock::now();
  bench.take_steps(steps);
  timings.seconds = std::ranges::max(job.world.all_gather(seconds_since(start)));

  Context& first = *replicas.local().front().context;
  const Context::Scope scope(first);
  add_profile(job.world, first.simulation(), timings);
  double total = 0;
  for (const Options& options : replicas.options()) total += ns_per_day(steps, options.number("dt"), timings.seconds);
  return {.atoms = first.problem().atoms(),
          .machine = {std::string(first.machine().backend_name()), replicas.ranks()},
          .layout = first.simulation().geometry().layout,
          .setup_seconds = setup_seconds,
          .ns_per_day = total / replicas.count(),
          .timings = timings,
          .replicas = replicas.count(),
          .total_ns_per_day = total};
}

}  // namespace tessera
