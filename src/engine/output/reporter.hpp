// Reporters look at a simulation at regular steps, and write what they see.
//
// A reporter works in two parts. All ranks call `report` between steps, which gathers what is needed and says what is
// to be written. The root then does the writing, in a run on a thread beside the next steps.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "src/engine/dynamics/simulation.hpp"
#include "src/engine/output/run_settings.hpp"
#include "src/engine/runtime/content_mark.hpp"

namespace tessera {

/// The simulation at a step at which reporters are asked. Looking at it changes no later result.
class ReportedStep {
 public:
  ReportedStep(Simulation& simulation, bool is_last) : simulation_(simulation), is_last_(is_last) {}

  std::int64_t step() const { return simulation_.step(); }
  /// Whether a run ends at this step. It is never so in `Context::step`, after which more steps may follow.
  bool is_last() const { return is_last_; }
  const Problem& problem() const { return simulation_.problem(); }
  Simulation& simulation() { return simulation_; }

  /// Collective. These start to gather, and the writer can wait for the result. The atoms are gathered once for all
  /// reporters.
  Gathering<AtomState> atoms();
  /// Of the atoms in these ascending ranges, in every copy. No ranges stand for all atoms.
  Gathering<Unwrapped> positions(std::span<const AtomRange> ranges);

 private:
  Simulation& simulation_;
  bool is_last_;
  std::optional<Gathering<AtomState>> atoms_;
};

/// The file PREFIX.EXTENSION.
struct ReportFile {
  std::string extension;
  std::string role;  // for messages, such as "the trajectory"; see `FileRegistry`
};

/// What reporters want written for one step. Only the root's report is carried out. It is plain data, since under
/// replica exchange the files may belong to another simulation, on another rank.
struct Report {
  struct Text {
    ReportFile file;
    std::string bytes;
    /// Provisional text is left out of the checkpoint's record, so a run that is extended drops it again.
    bool is_provisional = false;
  };
  /// For the `FormatReporter` whose file has this extension.
  struct Frame {
    std::string extension;
    std::int64_t step;
    Cell cell;
    Gathering<Unwrapped> positions;
    std::vector<Float3> velocities, forces;  // of the atoms that the frame holds, if it has these
  };
  std::vector<Text> texts;  // to append
  std::vector<Frame> frames;

  bool empty() const { return texts.empty() && frames.empty(); }
};

/// A reporter's file is entered in the job's registry and recorded in each checkpoint, and a run that resumes checks it
/// and cuts it back. None of that needs code in the reporter.
class Reporter {
 public:
  /// It is due at every multiple of `interval`, unless that is zero.
  explicit Reporter(std::int64_t interval, std::optional<ReportFile> file = {})
      : interval_(interval), file_(std::move(file)) {}
  virtual ~Reporter() = default;

  std::int64_t interval() const { return interval_; }
  const std::optional<ReportFile>& file() const { return file_; }

  /// Asked wherever the steps pause, which includes the multiples of the interval. All ranks must answer alike.
  virtual bool is_due(const ReportedStep& now) const { return falls_on(now.step(), interval_); }
  /// Collective.
  virtual void report(ReportedStep& now, Report& report) = 0;
  /// The text with which a new file starts.
  virtual std::string header(const Problem& /*problem*/) const { return {}; }

 private:
  std::int64_t interval_;
  std::optional<ReportFile> file_;
};

/// A reporter of the atoms, whose file has a format that is not simply appended to. The members that it adds are called
/// on the root.
class FormatReporter : public Reporter {
 public:
  FormatReporter(std::int64_t interval, ReportFile file) : Reporter(interval, std::move(file)) {}

  /// A second file that it writes once, with its first report.
  virtual std::optional<ReportFile> companion(const Problem& /*problem*/) const { return {}; }
  /// Opens its file and keeps the first `kept_bytes`, which are zero for a new run. It may borrow the other arguments.
  virtual void open(const RunSettings& settings, const Problem& problem, std::int64_t kept_bytes) = 0;
  /// It may run on a second thread, beside the next steps.
  virtual void write(const Report::Frame& frame) = 0;
  /// Makes what has been written durable, and describes it for a checkpoint.
  virtual ContentMark sync() = 0;
};

using Reporters = std::vector<std::unique_ptr<Reporter>>;

/// A reporter without a file, which calls `function` on every rank.
std::unique_ptr<Reporter> make_callback_reporter(std::int64_t interval, std::function<void(ReportedStep&)> function);

/// The first step after `step` at which one of the reporters is due, or `limit` if that comes first.
std::int64_t next_report(const Reporters& reporters, std::int64_t step, std::int64_t limit);

}  // namespace tessera
