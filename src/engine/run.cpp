#include "src/engine/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "src/engine/agreement.hpp"
#include "src/engine/energy_table.hpp"
#include "src/engine/output/prefix.hpp"
#include "src/engine/post_mortem.hpp"
#include "src/engine/progress.hpp"
#include "src/engine/resumption.hpp"
#include "src/engine/run_files.hpp"
#include "src/engine/server/force_server.hpp"
#include "src/engine/state_sections.hpp"
#include "src/engine/stop_policy.hpp"

namespace tessera {
namespace {

/// A run that fails within this many steps, and has no later checkpoint than its first, does not keep its prefix.
constexpr std::int64_t starting_steps = 1000;

bool is_due(std::int64_t step, std::int64_t interval) { return interval > 0 && step % interval == 0; }

class Run {
 public:
  Run(Simulation& simulation, const RunSettings& settings, FileRegistry& registry, Log& log)
      : simulation_(simulation), world_(simulation.world()), settings_(settings), registry_(registry), log_(log) {
    on_root(world_, [&] { files_ = std::make_unique<RunFiles>(settings, simulation.problem(), registry, log); });
  }

  RunResult go(std::unique_ptr<Start> start) {
    CheckpointReader* checkpoint = files_ ? files_->checkpoint() : nullptr;
    const std::int64_t saved_step = world_.reduce(
        checkpoint != nullptr ? checkpoint->sections().get<std::int64_t>(section::step) : -1, Reduction::max);
    const bool begun = world_.reduce(files_ && files_->has_begun() ? 1 : 0, Reduction::max) != 0;
    if (begun && saved_step >= settings_.steps) {
      on_root(world_, [&] { files_->accept_as_finished(); });
      log_.line(fmt::format("The run has already finished at step {}; raise steps to extend it", saved_step));
      return {.step = saved_step, .finished = true};
    }

    if (saved_step < 0) {
      simulation_.load(*start);
      start.reset();
      simulation_.prepare_dynamics();
      simulation_.evaluate(Wanted::forces);
    } else {
      start.reset();
      resume(simulation_, checkpoint);
      log_.line(fmt::format("Resuming from the checkpoint at step {}", simulation_.step()));
    }
    open_files(begun);
    StopPolicy stop_policy(world_, settings_, simulation_.step(), simulation_.geometry().layout.rebuild_interval);
    try {
      return take_steps(stop_policy);
    } catch (const FaultError& error) {
      on_root(world_, [&] { files_->drain(); });
      const std::string diagnosis = examine_fault(error, simulation_, settings_, stop_policy, registry_, log_);
      give_up_failed_start(error.fault().step);
      throw SimulationError(diagnosis);
    } catch (const SimulationError&) {
      give_up_failed_start(simulation_.step());
      throw;
    }
  }

 private:
  /// All that is due at step 0 is computed first, so a structure that cannot start leaves no files.
  void open_files(bool begun) {
    checkpoint_step_ = simulation_.step();
    std::optional<Record> first;
    if (!begun) first = due_outputs(true);
    on_root(world_, [&] {
      if (first) files_->claim_client_files(*first);
      files_->open(first ? &*first : nullptr);
      if (first) files_->write(std::move(*first));
      files_->drain();
    });
  }

  /// Marks the checkpoint, so that the next command with this prefix starts afresh, whatever its settings.
  void give_up_failed_start(std::int64_t failed_step) {
    if (checkpoint_step_ > 0 || failed_step > starting_steps) return;
    if (world_.reduce(files_ && files_->has_failed() ? 1 : 0, Reduction::max) != 0) return;
    std::unique_ptr<CheckpointReader> checkpoint;
    on_root(world_, [&] {
      files_->drain();
      set_checkpoint_flag(settings_.file("chk"), failed_start_section, true);
      checkpoint = std::make_unique<CheckpointReader>(settings_.file("chk"));
    });
    if (simulation_.server() != nullptr) resume(simulation_, checkpoint.get());  // PLUMED takes its hills back
  }

  RunResult take_steps(StopPolicy& stop_policy) {
    Progress progress(log_, settings_, simulation_.step(), simulation_.problem().physics.integration.dt);
    StopReason stop = StopReason::none;
    while (simulation_.step() < settings_.steps && stop == StopReason::none) {
      const std::int64_t step = std::min(next_output(), stop_policy.next_poll());
      announce_checkpoint(next_checkpoint());
      advance_to(step);
      if (step == stop_policy.next_poll()) {
        simulation_.check();
        stop = stop_policy.poll(step, files_ && files_->has_failed());
        progress.update(step);
      }
      if (stop != StopReason::none && step != announced_step_ && clients_need_notice()) {
        write_outputs(false);
        announce_checkpoint(step + 1);
        advance_to(step + 1);
      }
      write_outputs(simulation_.step() == settings_.steps || stop != StopReason::none);
    }
    on_root(world_, [&] { files_->drain(); });
    if (ForceServer* server = simulation_.server()) server->log_times(simulation_.step());

    const std::int64_t step = simulation_.step();
    const RunResult result{step, step == settings_.steps, progress.speed(step), simulation_.backend().migrated()};
    if (result.finished) {
      log_.line(fmt::format("Finished at step {}: {:.1f} ns/day", step, result.ns_per_day));
    } else {
      log_.line(fmt::format("Stopped by {} at step {} of {} with a checkpoint: {:.1f} ns/day. The same command resumes",
                            describe(stop), step, settings_.steps, result.ns_per_day));
    }
    return result;
  }

  void advance_to(std::int64_t step) {
    try {
      simulation_.advance_to(step);
    } catch (const CellLimitError& error) {
      write_outputs(true);
      on_root(world_, [&] { files_->drain(); });
      throw SimulationError(fmt::format("{}. The state is saved in {}", error.what(), settings_.file("chk").string()));
    }
  }

  /// PLUMED saves its state during the step before a checkpoint, so an unforeseen stop takes one more step.
  bool clients_need_notice() { return simulation_.server() != nullptr && !simulation_.server()->is_steady(); }

  void announce_checkpoint(std::int64_t step) {
    announced_step_ = step;
    if (ForceServer* server = simulation_.server()) server->expect_checkpoint(step);
  }

  std::int64_t next_checkpoint() const {
    if (settings_.checkpoint_every == 0) return settings_.steps;
    return std::min(settings_.steps, next_multiple(simulation_.step(), settings_.checkpoint_every));
  }

  std::int64_t next_output() const {
    std::int64_t step = settings_.steps;
    for (const auto interval :
         {settings_.energy_every, settings_.trajectory_every, settings_.checkpoint_every, settings_.dipoles_every}) {
      if (interval > 0) step = std::min(step, next_multiple(simulation_.step(), interval));
    }
    return step;
  }

  Record record(bool frame, bool checkpoint) {
    Record made{.step = simulation_.step(), .cell = simulation_.geometry().cell, .frame = frame};
    if (frame || checkpoint) {
      simulation_.check();
      made.atoms = simulation_.backend().gather_atoms();
    }
    if (checkpoint) simulation_.save(made.checkpoint.emplace());
    return made;
  }

  Record due_outputs(bool leaving) {
    const std::int64_t step = simulation_.step();
    const bool checkpoint = leaving || (step > 0 && is_due(step, settings_.checkpoint_every));
    Record due = record(is_due(step, settings_.trajectory_every), checkpoint);
    if (ForceServer* server = simulation_.server()) {
      if (checkpoint) server->save(step, *due.checkpoint);
      due.client_output = server->take_output();
    }
    if (is_due(step, settings_.energy_every)) {
      due.row = simulation_.observe();
    } else if (step == settings_.steps) {
      due.closing_row = simulation_.observe();
    }
    if (is_due(step, settings_.dipoles_every)) {
      const std::vector<Double3> dipoles = simulation_.backend().gather_output("dipoles");
      simulation_.check();
      due.client_output[dipole_table_extension] = dipole_table_rows(step, dipoles);
    }
    return due;
  }

  void write_outputs(bool leaving) {
    Record due = due_outputs(leaving);
    if (due.checkpoint) checkpoint_step_ = due.step;
    if (files_ && (due.row || due.frame || due.checkpoint || !due.client_output.empty())) files_->write(std::move(due));
  }

  Simulation& simulation_;
  const World& world_;
  const RunSettings& settings_;
  FileRegistry& registry_;
  Log& log_;
  std::int64_t checkpoint_step_ = 0, announced_step_ = 0;  // of the last checkpoint, and of the next
  std::unique_ptr<RunFiles> files_;                        // on the root
};

}  // namespace

RunResult run_dynamics(Simulation& simulation, std::unique_ptr<Start> start, const RunSettings& settings,
                       FileRegistry& files, Log& log) {
  return Run(simulation, settings, files, log).go(std::move(start));
}

}  // namespace tessera
