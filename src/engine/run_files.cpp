#include "src/engine/run_files.hpp"

#include <fmt/core.h>

#include <utility>

#include "src/engine/atom_subset.hpp"
#include "src/engine/energy_table.hpp"
#include "src/engine/output/existing_files.hpp"
#include "src/engine/output/prefix.hpp"
#include "src/engine/resumption.hpp"
#include "src/engine/state_sections.hpp"
#include "src/engine/whole_molecules.hpp"

namespace tessera {
namespace {

/// Clients' files are PREFIX.NAME.EXTENSION, and the table of dipoles is written as if it were one.
bool is_client_extension(const std::string& extension) { return extension.find('.') != std::string::npos; }

}  // namespace

RunFiles::RunFiles(const RunSettings& settings, const Problem& problem, FileRegistry& registry, Log& log)
    : settings_(settings),
      problem_(problem),
      registry_(registry),
      log_(log),
      checkpoint_(find_checkpoint(settings.file("chk"), settings.identity, log)) {
  if (checkpoint_) recorded_ = checkpoint_->sections();
  if (!settings.trajectory_atoms.empty()) registry.add_output(settings.file("atoms.pdb"), "the trajectory's atoms");
  for (const std::string& extension : recorded_extensions(recorded_)) {
    if (is_client_extension(extension)) claim_client_file(extension);
  }
  if (!has_begun() || recorded_.get<std::int64_t>(section::step) < settings.steps) check_outputs();
}

std::vector<std::string> RunFiles::extensions() const {
  if (has_begun()) return recorded_extensions(recorded_);
  std::vector<std::string> all = {"csv"};
  if (settings_.dipoles_every > 0) all.emplace_back(dipole_table_extension);
  if (settings_.trajectory_every > 0) all.push_back(settings_.trajectory_format);
  return all;
}

bool RunFiles::has_begun() const { return recorded_size(recorded_, "csv") > 0; }

void RunFiles::check_outputs() const {
  for (const std::string& extension : extensions()) {
    const std::filesystem::path path = settings_.file(extension);
    refuse_unknown(path);
    const std::int64_t size = size_on_disk(path), recorded = recorded_size(recorded_, extension);
    if (size >= recorded && starts_as_recorded(path, recorded_, extension)) continue;
    throw InputError(fmt::format(
        "{0} {1} when {2} was written; restore it, or choose another --output and give --coordinates {2}",
        path.string(),
        size < recorded ? fmt::format("has {} bytes, but had {}", size, recorded) : "no longer starts as it did",
        checkpoint_->path().string()));
  }
}

void RunFiles::refuse_unknown(const std::filesystem::path& path) const {
  if (checkpoint_ || size_on_disk(path) == 0) return;
  throw InputError(fmt::format("{} exists, but there is no {} to resume from; move it or choose another --output",
                               path.string(), settings_.file("chk").string()));
}

void RunFiles::accept_as_finished() const {
  if (recorded_.has(unfinished_section) && recorded_.get<std::int64_t>(section::step) == settings_.steps) {
    set_checkpoint_flag(checkpoint_->path(), unfinished_section, false);
  }
}

void RunFiles::claim_client_file(const std::string& extension) const {
  if (extension != dipole_table_extension || settings_.dipoles_every == 0) {
    registry_.add_output(settings_.file(extension), "a client's output");
  }
}

void RunFiles::claim_client_files(const Record& first) {
  for (const auto& [extension, bytes] : first.client_output) {
    claim_client_file(extension);
    refuse_unknown(settings_.file(extension));
  }
}

void RunFiles::open(const Record* first) {
  registry_.confirm_locks();
  open_log(settings_, log_);
  if (!checkpoint_) {
    if (!settings_.trajectory_atoms.empty()) move_to_backup(settings_.file("atoms.pdb"), "is not from this run", log_);
    save_checkpoint(*first, first->checkpoint.value());
  } else {
    // A damaged checkpoint must not become the previous one.
    if (checkpoint_->path() != settings_.file("chk")) rename_durably(checkpoint_->path(), settings_.file("chk"));
    // A run that is extended has not finished any more.
    if (!recorded_.has(unfinished_section)) set_checkpoint_flag(settings_.file("chk"), unfinished_section, true);
  }
  table_ = std::make_unique<OutputFile>(settings_.file("csv"));
  table_->cut_back(recorded_size(recorded_, "csv"));
  if (!has_begun()) table_->append(energy_table_header(problem_));
  if (settings_.trajectory_every > 0) {
    const std::string& format = settings_.trajectory_format;
    const std::int64_t chosen = problem_.copies() * std::ssize(settings_.trajectory_atoms);
    trajectory_ = open_trajectory(format, settings_.file(format),
                                  {.atoms = chosen > 0 ? chosen : problem_.atoms(),
                                   .interval = settings_.trajectory_every,
                                   .dt = problem_.physics.integration.dt,
                                   .has_cell = problem_.physics.boundaries.any_periodic()});
    trajectory_->cut_back(recorded_size(recorded_, format));
  }
  for (const std::string& extension : recorded_extensions(recorded_)) {
    if (!is_client_extension(extension)) continue;
    OutputFile& file = client_files_.try_emplace(extension, settings_.file(extension)).first->second;
    file.cut_back(recorded_size(recorded_, extension));
  }
  checkpoint_.reset();
}

/// A file that the checkpoint does not know is the run's own if a resumed run begins it with the same bytes again.
OutputFile& RunFiles::client_file(const std::string& extension, std::string_view first_bytes) {
  if (const auto open = client_files_.find(extension); open != client_files_.end()) return open->second;
  const std::filesystem::path path = settings_.file(extension);
  try {
    claim_client_file(extension);
  } catch (const InputError& error) {
    throw OutputError(error.what());
  }
  if (recorded_.content.empty() || !first_bytes.starts_with(read_start(path, first_bytes.size()))) {
    move_to_backup(path, "is not from this run", writer_log_);
  }
  OutputFile& file = client_files_.try_emplace(extension, path).first->second;
  file.cut_back(0);
  return file;
}

void RunFiles::drain() {
  thread_.drain();
  registry_.confirm_locks();
}

void RunFiles::write(Record record) {
  thread_.post([this, posted = std::move(record)]() mutable { write_now(posted); });
}

void RunFiles::write_now(Record& record) {
  registry_.confirm_locks();
  if (record.row) table_->append(energy_table_row(problem_, *record.row));
  if (record.frame) {
    std::vector<Float3> positions = whole_molecule_positions(problem_, record.cell, record.atoms);
    keep_chosen(positions, settings_.trajectory_atoms, problem_);
    if (record.step == 0 && !settings_.trajectory_atoms.empty()) {
      write_chosen_structure(settings_.file("atoms.pdb"), settings_.trajectory_atoms, problem_, record.cell, positions);
    }
    trajectory_->write({record.step, record.cell, positions});
  }
  for (const auto& [extension, bytes] : record.client_output) client_file(extension, bytes).append(bytes);
  if (!record.checkpoint) return;
  for (auto& [extension, file] : client_files_) {
    file.sync();
    record_output(*record.checkpoint, extension, mark_of(file));
  }
  record_output(*record.checkpoint, "csv", mark_of(*table_));
  if (record.closing_row) table_->append(energy_table_row(problem_, *record.closing_row));
  table_->sync();
  if (trajectory_) {
    trajectory_->sync();
    record_output(*record.checkpoint, settings_.trajectory_format,
                  mark_of(trajectory_->file(), trajectory_->changing_bytes()));
  }
  save_checkpoint(record, std::move(*record.checkpoint));
}

void RunFiles::save_checkpoint(const Record& record, Sections sections) const {
  save_identity(settings_.identity, sections);
  if (record.step < settings_.steps) sections.content[unfinished_section] = "";
  registry_.confirm_locks();
  // Step 0 is saved twice: before the outputs exist, and with their first bytes recorded.
  const auto save = record.step == 0 ? replace_checkpoint : write_checkpoint;
  save(settings_.file("chk"), sections, std::as_bytes(std::span(record.atoms)));
}

}  // namespace tessera
