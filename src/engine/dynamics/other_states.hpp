// The potential energy that the present positions would have under other Hamiltonians.
#pragma once

#include <span>
#include <vector>

#include "src/engine/dynamics/simulation.hpp"

namespace tessera {

/// Collective. Gives `Simulation::sampled_energy` under each of `states`, whose tables must have the sizes of the
/// simulation's own, and leaves the simulation as it was.
///
/// The force field, the restraints and the pulls each add their own change to the present energy, so the cost hardly
/// grows with the number of states.
std::vector<double> potential_energies(Simulation& simulation, std::span<const HamiltonianParameters* const> states);

}  // namespace tessera
