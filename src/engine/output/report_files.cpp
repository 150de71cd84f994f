#include "src/engine/output/report_files.hpp"

#include <algorithm>

#include "src/engine/checkpoint/recorded_outputs.hpp"
#include "src/engine/output/client_files.hpp"
#include "src/engine/runtime/existing_files.hpp"

namespace tessera {

void claim_report_files(std::span<const std::unique_ptr<Reporter>> reporters, const RunSettings& settings,
                        FileRegistry& registry) {
  for (const auto& reporter : reporters) {
    if (const auto& file = reporter->file()) registry.add_output(settings.file(file->extension), file->role);
  }
}

ReportFiles::ReportFiles(std::span<const std::unique_ptr<Reporter>> reporters, const RunSettings& settings,
                         const Problem& problem, FileRegistry& registry, const CheckpointReader* checkpoint)
    : settings_(settings), problem_(problem), registry_(registry) {
  claim_report_files(reporters, settings, registry);
  for (const auto& reporter : reporters) {
    if (reporter->file()) reporters_.push_back(reporter.get());
    auto* format = dynamic_cast<FormatReporter*>(reporter.get());
    if (format == nullptr) continue;
    formats_.push_back(format);
    if (const auto file = format->companion(problem)) registry.add_output(settings.file(file->extension), file->role);
  }
  if (checkpoint == nullptr) return;
  checkpoint_ = checkpoint->path();
  recorded_ = checkpoint->sections();
  for (const std::string& extension : recorded_extensions(recorded_)) {
    const auto declares = [&](const Reporter* reporter) { return reporter->file()->extension == extension; };
    if (std::ranges::any_of(reporters_, declares)) continue;
    registry.add_output(settings.file(extension), clients_.emplace_back(client_file(extension)).role);
  }
}

void ReportFiles::check() const {
  for (const Reporter* reporter : reporters_) refuse_unknown(settings_.file(reporter->file()->extension));
  for (const std::string& extension : recorded_extensions(recorded_)) {
    require_as_recorded(settings_.file(extension), recorded_, extension, checkpoint_);
  }
}

void ReportFiles::check_first(const Report& report) const {
  for (const Report::Text& text : report.texts) {
    registry_.add_output(settings_.file(text.file.extension), text.file.role);
    refuse_unknown(settings_.file(text.file.extension));
  }
}

void ReportFiles::refuse_unknown(const std::filesystem::path& path) const {
  if (checkpoint_.empty()) refuse_unrecorded(path, settings_.checkpoint());
}

void ReportFiles::back_up_companions(Log& log) const {
  for (const FormatReporter* format : formats_) {
    if (const auto file = format->companion(problem_)) {
      move_to_backup(settings_.file(file->extension), "is not from this run", log);
    }
  }
}

void ReportFiles::open() {
  for (Reporter* reporter : reporters_) {
    const std::int64_t kept_bytes = recorded_size(recorded_, reporter->file()->extension);
    if (auto* format = dynamic_cast<FormatReporter*>(reporter)) {
      format->open(settings_, problem_, kept_bytes);
      continue;
    }
    OutputFile& file = open_text(*reporter->file(), kept_bytes);
    if (kept_bytes == 0) file.append(reporter->header(problem_));
  }
  for (const ReportFile& file : clients_) open_text(file, recorded_size(recorded_, file.extension));
}

OutputFile& ReportFiles::open_text(const ReportFile& file, std::int64_t kept_bytes) {
  OutputFile& opened = texts_.try_emplace(file.extension, settings_.file(file.extension), file.role).first->second.file;
  opened.cut_back(kept_bytes);
  return opened;
}

/// A client may begin a file at any step. If one of that name is there already, and a resumed run is about to begin it
/// with the same bytes, then the run itself wrote it after the checkpoint. Any other file is kept as a backup.
OutputFile& ReportFiles::file_for(const Report::Text& text) {
  const auto open = texts_.find(text.file.extension);
  if (open != texts_.end() && open->second.role == text.file.role) return open->second.file;
  const std::filesystem::path path = settings_.file(text.file.extension);
  try {
    registry_.add_output(path, text.file.role);
  } catch (const InputError& error) {
    throw OutputError(error.what());
  }
  if (checkpoint_.empty() || !text.bytes.starts_with(read_start(path, text.bytes.size()))) {
    move_to_backup(path, "is not from this run", writer_log_);
  }
  return open_text(text.file, 0);
}

void ReportFiles::write(const Report& report, Sections* checkpoint) {
  const auto append = [&](bool provisional) {
    for (const Report::Text& text : report.texts) {
      if (text.is_provisional == provisional) file_for(text).append(text.bytes);
    }
  };
  registry_.confirm_locks();
  append(false);
  for (const Report::Frame& frame : report.frames) {
    const auto extension = [](const FormatReporter* format) { return format->file()->extension; };
    (*std::ranges::find(formats_, frame.extension, extension))->write(frame);
  }
  if (checkpoint == nullptr) return append(true);

  for (const auto& [extension, text] : texts_) record_output(*checkpoint, extension, mark_of(text.file));
  append(true);
  for (auto& [extension, text] : texts_) text.file.sync();
  for (FormatReporter* format : formats_) record_output(*checkpoint, format->file()->extension, format->sync());
}

}  // namespace tessera
