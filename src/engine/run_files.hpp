// A run's files on the root: claiming them, resuming them, and writing them beside the step loop.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "src/engine/log.hpp"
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
  /// Locks the prefix, finds the checkpoint to resume from, and checks that it belongs to this run. Changes no file.
  /// Throws InputError if the run must not go ahead. Borrows its arguments.
  RunFiles(const RunSettings& settings, const Problem& problem, Log& log);
  ~RunFiles();

  /// Null for a new run, and after `open`.
  CheckpointReader* checkpoint() { return checkpoint_.get(); }
  /// Whether the files, as the checkpoint knows them, hold what was due at its step.
  bool has_begun() const;

  /// Cuts the files back to the checkpoint, or starts them. A new run passes `first`, which becomes its checkpoint
  /// before any other file exists.
  void open(std::optional<Record> first);
  /// Returns before the writing is done.
  void write(Record record);
  bool has_failed() { return thread_.has_failed(); }
  /// Waits for the writing, and throws OutputError if any of it failed.
  void drain() { thread_.drain(); }

 private:
  std::vector<std::string> extensions() const;
  std::vector<std::string> recorded_client_extensions() const;
  std::int64_t recorded_size(const std::string& extension) const;
  void check_outputs() const;
  OutputFile& client_file(const std::string& extension);
  void write_now(Record& record);
  void save_checkpoint(Record& record) const;

  const RunSettings& settings_;
  const Problem& problem_;
  Log& log_;
  std::shared_ptr<OutputFile> log_file_;  // holds the lock
  std::unique_ptr<CheckpointReader> checkpoint_;
  std::unique_ptr<OutputFile> table_;
  std::unique_ptr<TrajectoryWriter> trajectory_;
  std::map<std::string, OutputFile> client_files_;
  OutputThread thread_;  // last, so that it ends before the files close
};

}  // namespace tessera
