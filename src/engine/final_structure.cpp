#include "src/engine/final_structure.hpp"

#include <algorithm>
#include <iterator>
#include <vector>

#include "src/engine/state_sections.hpp"
#include "src/engine/stored_atoms.hpp"
#include "src/engine/whole_molecules.hpp"
#include "src/formats/output/structure.hpp"

namespace tessera {

void write_final_structures(std::span<const std::filesystem::path> files, const std::filesystem::path& checkpoint,
                            const Problem& problem, Log& log) {
  std::vector<std::filesystem::path> due;
  std::ranges::copy_if(files, std::back_inserter(due), [&](const std::filesystem::path& file) {
    std::error_code missing;  // which gives the earliest time
    return std::filesystem::last_write_time(file, missing) <= std::filesystem::last_write_time(checkpoint, missing);
  });
  if (due.empty()) return;

  CheckpointReader reader(checkpoint);
  std::vector<AtomState> atoms(problem.atoms());
  read_stored_atoms(reader, 0, atoms);  // all replicas, as if they were one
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
  for (const std::filesystem::path& file : due) {
    write_structure(file, structure);
    log.line("Wrote the final structure to " + file.string());
  }
}

}  // namespace tessera
