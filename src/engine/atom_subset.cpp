#include "src/engine/atom_subset.hpp"

#include "src/formats/output/structure.hpp"

namespace tessera {

void keep_chosen(std::vector<Float3>& positions, std::span<const int> chosen, const Problem& problem) {
  if (chosen.empty()) return;
  std::size_t kept = 0;
  for (std::size_t first = 0; first < positions.size(); first += problem.model.atoms()) {
    for (const int atom : chosen) positions[kept++] = positions[first + atom];
  }
  positions.resize(kept);
}

void write_chosen_structure(const std::filesystem::path& path, std::span<const int> chosen, const Problem& problem,
                            const Cell& cell, std::span<const Float3> frame) {
  std::vector<System::Atom> atoms;
  std::vector<int> molecules;
  for (const int atom : chosen) {
    atoms.push_back(problem.names.atoms[atom]);
    molecules.push_back(problem.model.molecule_of_atom[atom]);
  }
  std::vector<Double3> positions;
  for (const Float3& at : frame) positions.push_back(vec_cast<double>(at));
  Structure structure{atoms, molecules, problem.names.residues, positions};
  if (problem.physics.boundaries.any_periodic()) structure.cell = cell;
  write_structure(path, structure);
}

}  // namespace tessera
