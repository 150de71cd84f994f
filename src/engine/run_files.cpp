#include "src/engine/run_files.hpp"

#include <fmt/core.h>

#include <utility>

#include "src/engine/atom_subset.hpp"
#include "src/engine/energy_table.hpp"
#include "src/engine/resumption.hpp"
#include "src/engine/state_sections.hpp"
#include "src/engine/whole_molecules.hpp"

namespace tessera {
namespace {

std::string size_section(const std::string& extension) { return "output.size." + extension; }

/// Zero if there is no such file.
std::int64_t size_on_disk(const std::filesystem::path& path) {
  std::error_code missing;
  const std::uintmax_t size = std::filesystem::file_size(path, missing);
  return missing ? 0 : static_cast<std::int64_t>(size);
}

void remove_if_empty(const OutputFile& file) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(file.path(), ignored) && size_on_disk(file.path()) == 0) {
    std::filesystem::remove(file.path(), ignored);
  }
}

}  // namespace

RunFiles::RunFiles(const RunSettings& settings, const Problem& problem, Log& log)
    : settings_(settings), problem_(problem), log_(log), log_file_(lock_prefix(settings, log)) {
  try {
    checkpoint_ = find_checkpoint(settings.file("chk"), settings.identity, log);
    if (!has_begun() || checkpoint_->sections().get<std::int64_t>(section::step) < settings.steps) check_outputs();
  } catch (const InputError&) {
    remove_if_empty(*log_file_);
    throw;
  }
}

RunFiles::~RunFiles() { remove_if_empty(*log_file_); }

std::vector<std::string> RunFiles::extensions() const {
  std::vector<std::string> all = recorded_client_extensions();
  all.emplace_back("csv");
  if (settings_.dipoles_every > 0) all.emplace_back(dipole_table_extension);
  if (settings_.trajectory_every > 0) all.push_back(settings_.trajectory_format);
  return all;
}

std::vector<std::string> RunFiles::recorded_client_extensions() const {
  if (!checkpoint_) return {};
  const std::string prefix = size_section("");
  std::vector<std::string> found;
  for (const auto& [name, size] : checkpoint_->sections().content) {
    if (name.starts_with(prefix) && name.rfind('.') >= prefix.size()) found.push_back(name.substr(prefix.size()));
  }
  return found;
}

std::int64_t RunFiles::recorded_size(const std::string& extension) const {
  const std::string name = size_section(extension);
  return checkpoint_ && checkpoint_->sections().has(name) ? checkpoint_->sections().get<std::int64_t>(name) : 0;
}

bool RunFiles::has_begun() const { return recorded_size("csv") > 0; }

void RunFiles::check_outputs() const {
  for (const std::string& extension : extensions()) {
    const std::filesystem::path path = settings_.file(extension);
    const std::int64_t size = size_on_disk(path);
    if (!checkpoint_ && size > 0) {
      throw InputError(fmt::format("{} exists, but there is no {} to resume from; move it or choose another --output",
                                   path.string(), settings_.file("chk").string()));
    }
    if (size < recorded_size(extension)) {
      throw InputError(fmt::format(
          "{0} has {1} bytes, but had {2} when {3} was written; restore it, or choose another --output and give "
          "--coordinates {3}",
          path.string(), size, recorded_size(extension), checkpoint_->path().string()));
    }
  }
}

void RunFiles::open(std::optional<Record> first) {
  log_.keep_in(log_file_);
  if (first) save_checkpoint(*first);
  // A damaged checkpoint must not become the previous one.
  if (checkpoint_ && checkpoint_->path() != settings_.file("chk")) {
    rename_durably(checkpoint_->path(), settings_.file("chk"));
  }
  table_ = std::make_unique<OutputFile>(settings_.file("csv"));
  table_->cut_back(recorded_size("csv"));
  if (!has_begun()) table_->append(energy_table_header(problem_));
  if (settings_.trajectory_every > 0) {
    const std::string& format = settings_.trajectory_format;
    const std::int64_t chosen = problem_.copies() * std::ssize(settings_.trajectory_atoms);
    trajectory_ = open_trajectory(format, settings_.file(format),
                                  {.atoms = chosen > 0 ? chosen : problem_.atoms(),
                                   .interval = settings_.trajectory_every,
                                   .dt = problem_.physics.integration.dt,
                                   .has_cell = problem_.physics.boundaries.any_periodic()});
    trajectory_->cut_back(recorded_size(format));
  }
  for (const std::string& extension : recorded_client_extensions()) client_file(extension);
  checkpoint_.reset();
}

OutputFile& RunFiles::client_file(const std::string& extension) {
  const auto [entry, opened] = client_files_.try_emplace(extension, settings_.file(extension));
  if (opened) entry->second.cut_back(recorded_size(extension));
  return entry->second;
}

void RunFiles::write(Record record) {
  thread_.post([this, posted = std::move(record)]() mutable { write_now(posted); });
}

void RunFiles::write_now(Record& record) {
  if (record.row) table_->append(energy_table_row(problem_, *record.row));
  if (record.frame) {
    std::vector<Float3> positions = whole_molecule_positions(problem_, record.cell, record.atoms);
    keep_chosen(positions, settings_.trajectory_atoms, problem_);
    if (record.step == 0 && !settings_.trajectory_atoms.empty()) {
      write_chosen_structure(settings_.file("atoms.pdb"), settings_.trajectory_atoms, problem_, record.cell, positions);
    }
    trajectory_->write({record.step, record.cell, positions});
  }
  for (const auto& [extension, bytes] : record.client_output) client_file(extension).append(bytes);
  if (!record.checkpoint) return;
  for (auto& [extension, file] : client_files_) {
    file.sync();
    record.checkpoint->put(size_section(extension), file.size());
  }
  record.checkpoint->put(size_section("csv"), table_->size());
  if (record.closing_row) table_->append(energy_table_row(problem_, *record.closing_row));
  table_->sync();
  if (trajectory_) {
    trajectory_->sync();
    record.checkpoint->put(size_section(settings_.trajectory_format), trajectory_->size());
  }
  save_checkpoint(record);
}

void RunFiles::save_checkpoint(Record& record) const {
  Sections& sections = record.checkpoint.value();
  save_identity(settings_.identity, sections);
  write_checkpoint(settings_.file("chk"), sections, std::as_bytes(std::span(record.atoms)));
}

}  // namespace tessera
