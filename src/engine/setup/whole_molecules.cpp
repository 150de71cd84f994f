#include "src/engine/setup/whole_molecules.hpp"

#include <algorithm>
#include <cmath>

namespace tessera {

template <class Real>
std::vector<Vec3<Real>> whole_molecule_positions(const Problem& problem, const Cell& cell,
                                                 std::span<const AtomState> atoms) {
  const Model& model = problem.model;
  std::vector<int> sizes(model.molecules);
  for (const int molecule : model.molecule_of_atom) ++sizes[molecule];

  std::vector<Vec3<Real>> positions;
  positions.reserve(atoms.size());
  std::vector<Double3> sums(model.molecules);
  std::vector<Long3> shifts(model.molecules);
  for (; !atoms.empty(); atoms = atoms.subspan(model.atoms())) {
    std::ranges::fill(sums, Double3{});
    for (int atom = 0; atom < model.atoms(); ++atom) {
      sums[model.molecule_of_atom[atom]] += vec_cast<double>(atoms[atom].position);
    }
    for (int molecule = 0; molecule < model.molecules; ++molecule) {
      for (int axis = 0; axis < 3; ++axis) {
        if (!problem.physics.boundaries.periodic[axis]) continue;
        const double images = std::floor(sums[molecule][axis] / sizes[molecule] / counts_per_edge);
        shifts[molecule][axis] = static_cast<std::int64_t>(images * counts_per_edge);
      }
    }
    for (int atom = 0; atom < model.atoms(); ++atom) {
      positions.push_back(vec_cast<Real>(to_nm(cell, atoms[atom].position - shifts[model.molecule_of_atom[atom]])));
    }
  }
  return positions;
}

template std::vector<Float3> whole_molecule_positions<float>(const Problem&, const Cell&, std::span<const AtomState>);
template std::vector<Double3> whole_molecule_positions<double>(const Problem&, const Cell&, std::span<const AtomState>);

}  // namespace tessera
