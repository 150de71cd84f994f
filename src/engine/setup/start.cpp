#include "src/engine/setup/start.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/error.hpp"
#include "core/model/model.hpp"
#include "src/engine/checkpoint/state_sections.hpp"
#include "src/engine/checkpoint/stored_atoms.hpp"
#include "src/formats/input.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {
require_in_range(system, first_.positions, first_.velocities);
for (int axis = 0; axis < 3; ++axis) {
  if (copy_grid_[axis] > 1 && !boundaries.periodic[axis]) {
    throw InputError(fmt::format("cannot replicate along {}, which is not periodic", "xyz"[axis]));
  }
}
if (!boundaries.any_periodic()) return {};
Cell cell = boundaries.with_open_edges(first_.cell.value(), boundless);
if (!holds_every_copy()) {
  if (!make_molecules_whole(system, reduced(cell), first_.positions) && copies() > 1) {
    throw InputError("cannot replicate a system in which a molecule is bonded to its own periodic image");
  }
  lattice_ = cell;
  cell = repeated(cell, copy_grid_);
}
return boundaries.with_open_edges(reduced(cell), {});
}  // namespace

Double3 Start::extent() const {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Double3 least{infinity, infinity, infinity}, greatest = -least;
  const auto include = [&](const Double3& position) {
    for (int axis = 0; axis < 3; ++axis) {
      least[axis] = std::min(least[axis], position[axis]);
      greatest[axis] = std::max(greatest[axis], position[axis]);
    }
  };
  std::ranges::for_each(first_.positions, include);
  if (holds_every_copy()) {
    const auto cell = stored_->sections().get<Cell>(section::cell);
    std::vector<AtomState> atoms(first_.positions.size());
    for (int copy = 1; copy < copies(); ++copy) {
      read_stored(copy, atoms);
      for (const AtomState& atom : atoms) include(to_nm(cell, atom.position));
    }
  }
  return greatest - least;
}

AtomSource Start::source(const Cell& cell) const {
  if (holds_every_copy()) {
    return [this, cell, old = stored_->sections().get<Cell>(section::cell)](int copy, std::span<AtomState> atoms) {
      read_stored(copy, atoms);
      for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
        change_cell(atoms[atom], old, cell);
        atoms[atom].velocity = velocity_scale(atom) * atoms[atom].velocity;
      }
    };
  }
  return [this, cell](int copy, std::span<AtomState> atoms) {
    const Int3 at{copy / (copy_grid_.y * copy_grid_.z), copy / copy_grid_.z % copy_grid_.y, copy % copy_grid_.z};
    const Double3 shift = lattice_(vec_cast<double>(at));
    for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
      const Float3 moving = first_.velocities.empty() ? Float3{} : vec_cast<float>(velocity(atom));
      atoms[atom] = {.position = to_counts(cell, first_.positions[atom] + shift), .drift = {}, .velocity = moving};
    }
  };
}

void require_in_range(const System& names, std::span<const Double3> positions, std::span<const Double3> velocities) {
  require_below(names, positions, farthest, "position");
  require_below(names, velocities, fastest, "velocity");
}

Cell reduced_lattice(const Cell& cell, const Boundaries& boundaries) {
  return reduced(boundaries.with_open_edges(cell, boundless));
}

void change_cell(AtomState& atom, const Cell& from, const Cell& to) {
  if (from != to) atom.position = to_counts(to, to_nm(from, atom.position));
  atom.drift = atom.list_drift = {};
}

}  // namespace tessera
