#include "src/engine/output/final_structure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "src/engine/checkpoint/state_sections.hpp"
#include "src/engine/checkpoint/stored_atoms.hpp"
#include "src/engine/runtime/content_mark.hpp"
#include "src/engine/runtime/existing_files.hpp"
#include "src/engine/setup/whole_molecules.hpp"
#include "src/formats/output/structure.hpp"

namespace tessera {
namespace {

namespace fs = std::filesystem;

/// The line of PREFIX.log by which a run knows a structure that it has written. The checkpoint cannot record that,
/// since it must be the same however often the run was extended.
std::string receipt(const std::string& content, const RunIdentity& identity) {
  Sections sections;
  save_identity(identity, sections);
  std::uint64_t run = 0;
  for (const auto& [name, value] : sections.content) run = checksum_of(value, run);
  return fmt::format("Run {:08x} has written a structure of {} bytes with the checksum {:08x}\n", run, content.size(),
                     checksum_of(content));
}

void publish(const fs::path& file, const Structure& structure, const RunSettings& settings, Log& log) {
  // The draft's name follows from the prefix, since two runs may finish at once with one name for their structures.
  const fs::path draft = fs::path(file).replace_extension(
      fmt::format("new-{:08x}{}", checksum_of(place_of(settings.prefix).string()), file.extension().string()));
  write_structure(draft, structure);
  const std::string content = read_start(draft), old = read_start(file);
  if (std::error_code ignored; content == old) {
    fs::remove(draft, ignored);
    return;
  }
  const std::string history = read_start(settings.file("log"));
  if (history.find(receipt(old, settings.identity)) == std::string::npos) {
    move_to_backup(file, "is not from this run", log);
  }
  if (const std::string line = receipt(content, settings.identity); history.find(line) == std::string::npos) {
    OutputFile(settings.file("log")).append(line);
  }
  rename_durably(draft, file);
  log.line("Wrote the final structure to " + file.string());
}

}  // namespace

void write_final_structures(std::span<const fs::path> files, CheckpointReader& reader, const RunSettings& settings,
                            const Problem& problem, Log& log) {
  std::vector<AtomState> atoms(problem.atoms());
  read_stored_atoms(reader, 0, atoms);  // all copies, as if they were one
  const auto cell = reader.sections().get<Cell>(section::cell);
  const auto step = reader.sections().get<std::int64_t>(section::step);
  const std::vector<Double3> positions = whole_molecule_positions<double>(problem, cell, atoms);
  std::vector<Double3> velocities;
  if (std::ranges::any_of(atoms, [](const AtomState& atom) { return atom.velocity != Float3{}; })) {
    for (const AtomState& atom : atoms) velocities.push_back(vec_cast<double>(atom.velocity));
  }
  Structure structure{.atoms = problem.names.atoms,
                      .molecule_of_atom = problem.model.molecule_of_atom,
                      .residues = problem.names.residues,
                      .positions = positions,
                      .velocities = velocities,
                      .time = static_cast<double>(step) * problem.physics.integration.dt};
  if (problem.physics.boundaries.any_periodic()) structure.cell = cell;
  for (const fs::path& file : files) publish(file, structure, settings, log);
}

}  // namespace tessera
