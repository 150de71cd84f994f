// A run's files on the root: checking them, resuming them, and writing them beside the step loop.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "src/engine/log.hpp"
#include "src/engine/output/file_registry.hpp"
#include "src/engine/output_thread.hpp"
#include "src/engine/run_settings.hpp"
#include "src/engine/simulation.hpp"
#include "src/formats/output/trajectory.hpp"

namespace tessera {

/// All that is written for one step, in this order.
struct Record {
  std::int64_t step;
  Cell cell;
  std::optional<Observation> row;
  bool frame = false;
  std::map<std::string, std::string> client_output;  // bytes by extension, which is NAME.EXTENSION
  /// A last row off the interval. The checkpoint does not count it, so a longer run drops it.
  std::optional<Observation> closing_row;
  std::optional<Sections> checkpoint;
  std::vector<AtomState> atoms;  // for a frame or a checkpoint
};

class RunFiles {
 public:
  /// Finds the checkpoint to resume from, and checks that it and the outputs belong to this run. Changes no file.
  /// Throws InputError if the run must not go ahead. Borrows its arguments; the prefix must be claimed.
  RunFiles(const RunSettings& settings, const Problem& problem, FileRegistry& registry, Log& log);

  /// Null for a new run, and after `open`.
  CheckpointReader* checkpoint() { return checkpoint_.get(); }
  /// Whether the files, as the checkpoint knows them, hold what was due at its step.
  bool has_begun() const;

  /// For a checkpoint that is at or past the last step. If `steps` was lowered to it, it now counts as the run's end.
  void accept_as_finished() const;
  /// Checks the names of what clients write first. Changes no file, and throws InputError.
  void claim_client_files(const Record& first);
  /// Cuts the files back to the checkpoint, or starts them. A new run passes `first`, whose state becomes its
  /// checkpoint before any other file exists.
  void open(const Record* first);
  /// Returns before the writing is done.
  void write(Record record);
  bool has_failed() { return thread_.has_failed() || registry_.has_lost_a_lock(); }
  /// Waits for the writing, and throws OutputError if any of it failed.
  void drain();

 private:
  std::vector<std::string> extensions() const;
  void check_outputs() const;
  void refuse_unknown(const std::filesystem::path& path) const;
  void claim_client_file(const std::string& extension) const;
  OutputFile& client_file(const std::string& extension, std::string_view first_bytes);
  void write_now(Record& record);
  void save_checkpoint(const Record& record, Sections sections) const;

  const RunSettings& settings_;
  const Problem& problem_;
  FileRegistry& registry_;
  Log& log_;
  std::unique_ptr<CheckpointReader> checkpoint_;
  Sections recorded_;  // of that checkpoint; empty for a new run
  std::unique_ptr<OutputFile> table_;
  std::unique_ptr<TrajectoryWriter> trajectory_;
  std::map<std::string, OutputFile> client_files_;
  Log writer_log_{true};  // the job's log is not for a second thread
  OutputThread thread_;   // last, so that it ends before the files close
};

}  // namespace tessera
