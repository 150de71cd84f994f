// What an ensemble writes: each state's reports, the table of exchanges, and the one checkpoint of all replicas.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "src/engine/ensemble/ladder.hpp"
#include "src/engine/ensemble/messages.hpp"
#include "src/engine/ensemble/replica_set.hpp"

namespace tessera {

inline constexpr const char* exchange_table_extension = "exchange.csv";

/// The files of state k are written by the first rank of replica k's team, its home, whichever walker holds the state.
/// The job's root writes the rest. A rank has one thread for all of its writing, which goes on beside the steps.
///
/// Members are collective over the job unless they say otherwise, and throw InputError or SimulationError.
class EnsembleFiles {
 public:
  /// Borrows the first two arguments. `checkpoint` is the ensemble's on the job's root, if the run resumes.
  EnsembleFiles(ReplicaSet& replicas, const RunSettings& settings, const CheckpointReader* checkpoint);

  /// On a replica's home alone, for each of its replicas in order. Checks that `part`, which is null for a new replica,
  /// and the files belong to it. Borrows the settings and the reporters.
  void add_state(Replica& replica, const RunSettings& settings, const Reporters& reporters, CheckpointReader* part);

  /// Cuts back or starts the files of the local states for which `is_running` holds, and writes `first`, the outputs of
  /// step 0. Their states are in a checkpoint before any other file exists. `sections` are the ensemble's own.
  void open(const std::vector<bool>& is_running, std::vector<StateOutput> first, const Sections& sections);
  /// For an ensemble that has no steps left to take. If `steps` was lowered to its checkpoint, that now counts as the
  /// end.
  void accept_as_finished(const Sections& sections);

  /// Returns before the writing is done. It communicates only under exchanges.
  void write(std::vector<StateOutput> outputs);
  /// Does not communicate.
  void add_exchange_row(std::int64_t step, const Ladder& ladder);
  /// On the state's home alone. The next command will start this replica afresh.
  void mark_failed_start(int state);

  /// A checkpoint has two stages, so that the steps need not wait for the disks. In the first, each home makes the
  /// files of its states durable. In the second, the root gathers the last part of each state and writes the
  /// checkpoint. `replaces` drops the checkpoint before it, which is otherwise kept.
  void begin_checkpoint(Sections sections, bool replaces);
  /// Does the second stage, if all homes are ready for it.
  void advance_checkpoint();
  /// Waits for all writing.
  void drain();

  /// Does not communicate.
  bool has_failed();

 private:
  struct State {
    State(Replica& its_replica, const RunSettings& its_settings, const Reporters& reporters,
          const CheckpointReader* saved)
        : replica(its_replica),
          settings(its_settings),
          reports(reporters, settings, replica.context->problem(), replica.job.files, saved) {}

    void keep(const StepOutput& output, Sections sections);

    Replica& replica;
    const RunSettings& settings;
    ReportFiles reports;
    std::optional<ReplicaPart> part;  // as of its last checkpoint
  };

  struct PendingCheckpoint {
    Sections sections;
    bool replaces = false;
    std::vector<ReplicaPart> parts;
    std::atomic<bool> ready = false;
  };

  State& state(int number) { return states_.at(replicas_.index_of(number)); }
  void post(std::vector<StateOutput> outputs);
  void complete_checkpoint();
  void wait_for_thread();

  ReplicaSet& replicas_;
  const World& world_;
  const RunSettings& settings_;
  bool exchanges_;
  std::deque<State> states_;                  // empty unless this rank is a home
  std::optional<OutputFile> exchange_table_;  // on the root
  std::int64_t kept_table_bytes_ = 0;
  std::string unwritten_rows_;
  bool flags_changed_ = false;  // whether the checkpoint is wrong about which replicas have finished
  std::unique_ptr<PendingCheckpoint> pending_;
  OutputThread thread_;  // last, so that it ends before the files close
};

}  // namespace tessera
