// A simulation's atoms in ordinary units, for a caller to read and to replace.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "src/engine/dynamics/simulation.hpp"

namespace tessera {

/// The vectors are in the order of the input's atoms, one copy after another, and are filled only on the root.
struct State {
  std::int64_t step = 0;
  std::optional<Cell> cell;         // absent if no axis is periodic
  std::vector<Double3> positions;   // nm; molecules are whole, and are not wrapped into the cell
  std::vector<Double3> velocities;  // nm/ps, half a step behind the positions
};

/// Collective.
State gather_state(Simulation& simulation);

/// Collective; only the root's `state` is read. Without a cell the present one stays, and without velocities the atoms
/// are at rest. Throws InputError, and changes nothing, if the state cannot be simulated.
void assign_state(Simulation& simulation, const State& state);

}  // namespace tessera
