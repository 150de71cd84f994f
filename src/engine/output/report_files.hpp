// The files of reporters, on the root: claiming them, checking them against a checkpoint, and writing reports to them.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "src/engine/output/reporter.hpp"
#include "src/engine/runtime/file_registry.hpp"
#include "src/engine/runtime/log.hpp"

namespace tessera {

/// Enters the files that the reporters declare in the registry. Throws InputError if one has another role already.
void claim_report_files(std::span<const std::unique_ptr<Reporter>> reporters, const RunSettings& settings,
                        FileRegistry& registry);

class ReportFiles {
 public:
  /// Claims the reporters' files and those that `checkpoint` records, which is null unless a run resumes. Changes no
  /// file, and throws InputError. It borrows the reporters, the settings, the problem and the registry.
  ReportFiles(std::span<const std::unique_ptr<Reporter>> reporters, const RunSettings& settings, const Problem& problem,
              FileRegistry& registry, const CheckpointReader* checkpoint);

  /// Throws InputError if a file is not as the checkpoint recorded it, or if it exists and there is no checkpoint.
  void check() const;
  /// Does the same for the files of a first report, which no reporter need have declared, and claims them.
  void check_first(const Report& report) const;
  /// For a new run. Moves files that have the names of the reporters' companion files to backups.
  void back_up_companions(Log& log) const;

  // The remaining members throw OutputError.

  /// Cuts the files back to what the checkpoint records, or starts them.
  void open();
  /// If a checkpoint is about to be written, this also makes the files durable and records them in its sections.
  void write(const Report& report, Sections* checkpoint);

 private:
  struct TextFile {
    TextFile(const std::filesystem::path& path, std::string its_role) : file(path), role(std::move(its_role)) {}
    OutputFile file;
    std::string role;
  };

  void refuse_unknown(const std::filesystem::path& path) const;
  OutputFile& open_text(const ReportFile& file, std::int64_t kept_bytes);
  OutputFile& file_for(const Report::Text& text);

  const RunSettings& settings_;
  const Problem& problem_;
  FileRegistry& registry_;
  std::vector<Reporter*> reporters_;       // those that declare a file
  std::vector<FormatReporter*> formats_;   // those of them that write it themselves
  std::vector<ReportFile> clients_;        // the files that the checkpoint records and no reporter declares
  std::filesystem::path checkpoint_;       // empty for a new run
  Sections recorded_;                      // the sections of that checkpoint
  std::map<std::string, TextFile> texts_;  // by extension
  Log writer_log_{true};                   // `write` may run on a second thread, which must not use the job's log
};

}  // namespace tessera
