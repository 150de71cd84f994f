#include "src/engine/ensemble/ensemble_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "src/engine/checkpoint/recorded_outputs.hpp"
#include "src/engine/checkpoint/resumption.hpp"
#include "src/engine/checkpoint/state_sections.hpp"
#include "src/engine/runtime/agreement.hpp"

namespace tessera {

void EnsembleFiles::State::keep(const StepOutput& output, Sections sections) {
  save_identity(settings.identity, sections);
  if (output.step < settings.steps) sections.content[section::unfinished] = "";
  part = {replica.number, std::move(sections), output.atoms};
}

EnsembleFiles::EnsembleFiles(ReplicaSet& replicas, const RunSettings& settings, const CheckpointReader* checkpoint)
    : replicas_(replicas),
      world_(replicas.world()),
      settings_(settings),
      exchanges_(replicas.job().options.integer("exchange-every") > 0) {
  if (!exchanges_) return;
  on_root(world_, [&] {
    const std::filesystem::path table = settings.file(exchange_table_extension);
    if (checkpoint == nullptr) return refuse_unrecorded(table, settings.checkpoint());
    kept_table_bytes_ = recorded_size(checkpoint->sections(), exchange_table_extension);
    require_as_recorded(table, checkpoint->sections(), exchange_table_extension, checkpoint->path());
  });
}

void EnsembleFiles::add_state(Replica& replica, const RunSettings& settings, const Reporters& reporters,
                              CheckpointReader* part) {
  if (part != nullptr) require_same_run(*part, settings.identity);
  State& added = states_.emplace_back(replica, settings, reporters, part);
  if (part == nullptr) return added.reports.check();
  Sections& sections = added.part.emplace(load_part(*part, replica.number)).sections;
  const auto step = sections.get<std::int64_t>(section::step);
  if (step < settings.steps || !records_reports(sections)) added.reports.check();
  if (step < settings.steps) sections.content[section::unfinished] = "";
  if (step == settings.steps) flags_changed_ |= sections.content.erase(section::unfinished) > 0;
}

void EnsembleFiles::open(const std::vector<bool>& is_running, std::vector<StateOutput> first,
                         const Sections& sections) {
  Job& job = replicas_.job();
  agree(world_, [&] {
    for (const auto& [number, output] : first) state(number).reports.check_first(output.report);
  });
  on_root(world_, [&] {
    job.files.confirm_locks();
    open_log(settings_, job.log);
  });
  agree(world_, [&] {
    for (State& each : states_) open_log(each.settings, each.replica.log);
    for (const auto& [number, output] : first) {
      State& begun = state(number);
      if (!begun.part) begun.reports.back_up_companions(begun.replica.log);
      begun.keep(output, output.checkpoint.value());
    }
    if (!world_.is_root() || !exchanges_) return;
    exchange_table_.emplace(settings_.file(exchange_table_extension)).cut_back(kept_table_bytes_);
  });
  // This also puts a sound checkpoint in the place of a damaged one, and marks an extended run as unfinished.
  begin_checkpoint(sections, true);
  drain();

  agree(world_, [&] {
    for (std::size_t index = 0; index < states_.size(); ++index) {
      if (is_running[index]) states_[index].reports.open();
    }
  });
  if (world_.reduce(std::ssize(first), Reduction::max) == 0) return;
  if (exchange_table_ && kept_table_bytes_ == 0) {
    unwritten_rows_ = "step";
    for (int number = 0; number < replicas_.count(); ++number) unwritten_rows_ += fmt::format(",state_{}", number);
    unwritten_rows_ += '\n';
    add_exchange_row(0, Ladder(replicas_.count()));
  }
  post(std::move(first));
  begin_checkpoint(sections, true);
  drain();
}

void EnsembleFiles::accept_as_finished(const Sections& sections) {
  if (world_.reduce(flags_changed_ ? 1 : 0, Reduction::max) == 0) return;
  begin_checkpoint(sections, true);
  drain();
}

void EnsembleFiles::write(std::vector<StateOutput> outputs) {
  if (exchanges_ && replicas_.placement().teams() > 1)
    outputs = send_home(world_, replicas_.placement(), std::move(outputs));
  if (!outputs.empty() || !unwritten_rows_.empty()) post(std::move(outputs));
}

void EnsembleFiles::post(std::vector<StateOutput> outputs) {
  const bool is_small = std::ranges::all_of(outputs, &StepOutput::is_small, &StateOutput::output);
  auto job = [this, outputs = std::move(outputs), rows = std::exchange(unwritten_rows_, {})]() mutable {
    replicas_.job().files.confirm_locks();
    if (!rows.empty()) exchange_table_->append(rows);
    for (auto& [number, output] : outputs) {
      state(number).reports.write(output.report, output.checkpoint ? &*output.checkpoint : nullptr);
      if (output.checkpoint) state(number).keep(output, std::move(*output.checkpoint));
    }
  };
  thread_.post(std::move(job), is_small ? OutputThread::Size::small : OutputThread::Size::large);
}

void EnsembleFiles::add_exchange_row(std::int64_t step, const Ladder& ladder) {
  if (!exchange_table_) return;
  unwritten_rows_ += std::to_string(step);
  for (int number = 0; number < replicas_.count(); ++number)
    unwritten_rows_ += fmt::format(",{}", ladder.walker_in(number));
  unwritten_rows_ += '\n';
}

void EnsembleFiles::mark_failed_start(int number) {
  thread_.post([this, number] { state(number).part.value().sections.content[section::failed_start] = ""; });
}

void EnsembleFiles::begin_checkpoint(Sections sections, bool replaces) {
  if (pending_) complete_checkpoint();
  if (!unwritten_rows_.empty()) post({});
  pending_ = std::make_unique<PendingCheckpoint>();
  PendingCheckpoint& pending = *pending_;
  pending.sections = std::move(sections);
  pending.replaces = replaces;
  thread_.post([this, &pending] {
    for (const State& each : states_) {
      if (each.part) pending.parts.push_back(*each.part);
    }
    if (exchange_table_) {
      exchange_table_->sync();
      record_output(pending.sections, exchange_table_extension, mark_of(*exchange_table_));
    }
    pending.ready = true;
  });
}

void EnsembleFiles::advance_checkpoint() {
  if (pending_ && world_.reduce(pending_->ready ? 1 : 0, Reduction::min) == 1) complete_checkpoint();
}

void EnsembleFiles::complete_checkpoint() {
  wait_for_thread();
  std::vector<ReplicaPart> parts = gather_parts(world_, std::move(pending_->parts));
  if (world_.is_root()) {
    const auto save = pending_->replaces ? replace_checkpoint : write_checkpoint;
    thread_.post([this, save, parts = std::move(parts), sections = std::move(pending_->sections)]() mutable {
      const std::vector<AtomState> atoms = join_parts(parts, replicas_.count(), sections);
      replicas_.job().files.confirm_locks();
      save(settings_.checkpoint(), sections, std::as_bytes(std::span(atoms)));
    });
  }
  pending_.reset();
}

void EnsembleFiles::wait_for_thread() {
  agree(world_, [&] {
    thread_.drain();
    replicas_.job().files.confirm_locks();
  });
}

void EnsembleFiles::drain() {
  if (pending_) complete_checkpoint();
  wait_for_thread();
}

bool EnsembleFiles::has_failed() {
  const auto has_lost_a_lock = [](const State& each) { return each.replica.job.files.has_lost_a_lock(); };
  return thread_.has_failed() || replicas_.job().files.has_lost_a_lock() ||
         std::ranges::any_of(states_, has_lost_a_lock);
}

}  // namespace tessera
