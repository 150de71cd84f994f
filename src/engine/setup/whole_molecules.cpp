#include "src/engine/setup/whole_molecules.hpp"

#include <algorithm>
#include <cmath>

namespace tessera {

template <class Real>
std::vector<Vec3<Real>> whole_molecule_positions(const Problem& problem, const Cell& cell,
                                                 std::span<const Unwrapped> atoms,
                                                 std::span<const int> molecule_of_atom) {
  const int molecules = problem.model.molecules;
  std::vector<int> sizes(molecules);
  for (const int molecule : molecule_of_atom) ++sizes[molecule];

  std::vector<Vec3<Real>> positions;
  positions.reserve(atoms.size());
  std::vector<Double3> sums(molecules);
  std::vector<Long3> shifts(molecules);
  for (; !atoms.empty(); atoms = atoms.subspan(molecule_of_atom.size())) {
    std::ranges::fill(sums, Double3{});
    for (std::size_t atom = 0; atom < molecule_of_atom.size(); ++atom) {
      sums[molecule_of_atom[atom]] += vec_cast<double>(atoms[atom]);
    }
    for (int molecule = 0; molecule < molecules; ++molecule) {
      for (int axis = 0; axis < 3; ++axis) {
        if (!problem.physics.boundaries.periodic[axis] || sizes[molecule] == 0) continue;
        const double images = std::floor(sums[molecule][axis] / sizes[molecule] / counts_per_edge);
        shifts[molecule][axis] = static_cast<std::int64_t>(images * counts_per_edge);
      }
    }
    for (std::size_t atom = 0; atom < molecule_of_atom.size(); ++atom) {
      positions.push_back(vec_cast<Real>(to_nm(cell, atoms[atom] - shifts[molecule_of_atom[atom]])));
    }
  }
  return positions;
}

template <class Real>
std::vector<Vec3<Real>> whole_molecule_positions(const Problem& problem, const Cell& cell,
                                                 std::span<const AtomState> atoms) {
  std::vector<Unwrapped> positions(atoms.size());
  std::ranges::transform(atoms, positions.begin(), &AtomState::position);
  return whole_molecule_positions<Real>(problem, cell, positions, problem.model.molecule_of_atom);
}

template std::vector<Float3> whole_molecule_positions<float>(const Problem&, const Cell&, std::span<const Unwrapped>,
                                                             std::span<const int>);
template std::vector<Float3> whole_molecule_positions<float>(const Problem&, const Cell&, std::span<const AtomState>);
template std::vector<Double3> whole_molecule_positions<double>(const Problem&, const Cell&, std::span<const AtomState>);

}  // namespace tessera
