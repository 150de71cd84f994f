#include "tests/cpu/pair_sample.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <span>

#include "core/numeric/units.hpp"

namespace tessera::test {
namespace {

constexpr double list_buffer = 0.08;  // nm

Double3 random_vector(std::mt19937& random) {
  std::uniform_real_distribution<double> uniform(-1, 1);
  return {uniform(random), uniform(random), uniform(random)};
}

}  // namespace

bool PairResult::operator==(const PairResult& other) const {
  return forces == other.forces && lj == other.lj && coulomb == other.coulomb &&
         std::ranges::equal(virial.value, other.virial.value);
}

PairSample::PairSample(PairRecipe recipe)
    : recipe_(std::move(recipe)), matrices_(make_cell_matrices(recipe_.cell, recipe_.interactions.cutoff)) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform;
  const int types = recipe_.lj_types, count = static_cast<int>(product(recipe_.lattice));
  c6_.resize(static_cast<std::size_t>(types) * types);
  c12_ = c6_;
  for (int a = 1; a < types; ++a) {
    for (int b = 1; b <= a; ++b) {
      const double sigma6 = std::pow(recipe_.size * (0.2 + 0.1 * uniform(random)), 6), depth = 4 * uniform(random);
      c6_[a * types + b] = c6_[b * types + a] = 4 * depth * sigma6;
      c12_[a * types + b] = c12_[b * types + a] = 4 * depth * sigma6 * sigma6;
    }
  }
  for (std::size_t k = 0; k < c6_.size(); ++k)
    lj_.push_back(make_lj_pair(c6_[k], c12_[k], recipe_.interactions.cutoff));

  atoms_.resize(count);
  for (int id = 0; id < count; ++id) {
    const Double3 point = vec_cast<double>(PatchGrid{recipe_.lattice}.coordinates(id)) + 0.2 * random_vector(random);
    const Int3& n = recipe_.lattice;
    place(id, recipe_.cell(recipe_.filled * Double3{point.x / n.x, point.y / n.y, point.z / n.z}));
    // Partners lie along the lattice's axes, both near and far.
    const int first = static_cast<int>(exclusion_offsets_.size());
    for (const int step : {1, 2, 3, n.z * n.y + 4, n.z * n.y * (n.x - 1)}) {
      if (id % 5 != 0 && id + step < count) exclusion_offsets_.push_back(step);
      if (id - step >= 0 && (id - step) % 5 != 0) exclusion_offsets_.push_back(-step);
    }
    species_.push_back({.charge = static_cast<float>(1.6 * uniform(random) - 0.8),
                        .lj_type = random() % 2 == 0 ? 0 : static_cast<int>(random() % types),
                        .first_exclusion = first,
                        .exclusions = static_cast<int>(exclusion_offsets_.size()) - first});
  }
}

void PairSample::place(int id, const Double3& nm) {
  // The patch is that of a point nearby, as if it were the mean of a group.
  const Fraction position = wrapped(to_counts(recipe_.cell, nm));
  const Double3 mean = nm + 0.04 * Double3{std::sin(id), std::sin(2.3 * id), std::sin(3.7 * id)};
  const PatchGrid grid{recipe_.patches};
  atoms_[id] = {position, position, grid.index(grid.containing(wrapped(to_counts(recipe_.cell, mean))))};
}

PairModel PairSample::model() const {
  return {make_pair_parameters(recipe_.interactions, recipe_.chi), lj_.data(), recipe_.lj_types,
          static_cast<float>(recipe_.interactions.cutoff + list_buffer)};
}

ForceInputs PairSample::arrange(unsigned seed, int owned) {
  const PatchGrid grid{recipe_.patches};
  std::vector<int> order(grid.count()), local(grid.count());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(seed));
  for (int k = 0; k < grid.count(); ++k) local[order[k]] = k;
  patches_.clear();
  particles_.clear();
  identities_.clear();
  first_atom_.assign(1, 0);
  for (const int index : order) {
    Patch patch{grid.coordinates(index), wrapped(grid.centre(grid.coordinates(index)))};
    for (int n = 0; n < shell_size; ++n) patch.shell[n] = local[grid.index(patch.at + shell_offset(n))];
    patches_.push_back(patch);
    for (int id = 0; id < std::ssize(atoms_); ++id) {
      if (atoms_[id].patch != index) continue;
      particles_.push_back({atoms_[id].position, species_[id].charge});
      identities_.push_back({id, id});
    }
    first_atom_.push_back(static_cast<int>(particles_.size()));
  }
  patches_.resize(owned);
  narrow_.assign(atoms_.size(), {});
  wide_.assign(atoms_.size(), {});
  sums_.assign(evaluation_sums, {});
  return {.matrices = &matrices_,
          .grid = grid,
          .patches = owned,
          .home_atoms = first_atom_[owned],
          .atoms = first_atom_.back(),
          .patch = patches_.data(),
          .first_atom = first_atom_.data(),
          .particle = particles_.data(),
          .identity = identities_.data(),
          .species = species_.data(),
          .exclusion_offsets = exclusion_offsets_.data(),
          .forces = {narrow_.data(), wide_.data()},
          .sums = sums_.data()};
}

void PairSample::drift() {
  std::mt19937 random(2);
  for (Atom& atom : atoms_) {
    const Double3 direction = random_vector(random);
    const double distance = 0.49 * list_buffer * recipe_.size;
    atom.position = matrices_.moved(atom.at_rebuild, vec_cast<float>(distance / norm(direction) * direction));
  }
  for (std::size_t k = 0; k < particles_.size(); ++k) particles_[k].position = atoms_[identities_[k].id].position;
}

PairResult PairSample::take_result() {
  PairResult result{std::vector<Double3>(atoms_.size()), sums_[term::lj].value(), sums_[term::coulomb].value()};
  const Forces forces{narrow_.data(), wide_.data()};
  for (int atom = 0; atom < std::ssize(atoms_); ++atom) {
    const double unit = std::isnan(forces.read(atom).x) ? NAN : 1 / double{quanta_per_force};
    result.forces[identities_[atom].id] = unit * vec_cast<double>(forces.total(atom));
    forces.clear(atom);
  }
  for (int k = 0; k < Symmetric<double>::size; ++k) result.virial.value[k] = sums_[term::virial + k].value();
  std::ranges::fill(sums_, ExactSum{});
  return result;
}

}  // namespace tessera::test
