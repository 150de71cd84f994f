#include "src/engine/dynamics/other_states.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/model/tempering.hpp"
#include "src/engine/clients/force_server.hpp"

namespace tessera {
namespace {

using States = std::span<const HamiltonianParameters* const>;

/// The energy of each state's restraints, unless they are the present ones.
std::vector<std::optional<double>> other_restraint_energies(Simulation& simulation, States states) {
  const RestraintValues& present = simulation.parameters().restraints;
  std::vector<const RestraintValues*> others;
  std::vector<std::size_t> places;
  for (std::size_t state = 0; state < states.size(); ++state) {
    if (states[state]->restraints == present) continue;
    others.push_back(&states[state]->restraints);
    places.push_back(state);
  }
  std::vector<std::optional<double>> energies(states.size());
  if (others.empty()) return energies;
  const std::vector<double> found = simulation.backend().restraint_energies(others);
  simulation.backend().set_restraints(present);
  for (std::size_t k = 0; k < places.size(); ++k) energies[places[k]] = found[k];
  return energies;
}

/// The energy is quadratic in the root of the solute's scale, so three points give it for every state.
struct Parabola {
  std::array<double, 3> roots, energies;
};

/// Evaluates two of the points. The first is the present one, whose energy is left to the caller.
Parabola probe_tempering(Simulation& simulation) {
  const double present = std::sqrt(simulation.parameters().solute_scale);
  Parabola parabola{spread_roots, {}};
  std::ranges::stable_sort(parabola.roots, {}, [&](double root) { return std::abs(root - present); });
  parabola.roots[0] = present;
  Backend& backend = simulation.backend();
  for (const int point : {1, 2}) {
    backend.temper(parabola.roots[point]);
    parabola.energies[point] = simulation.sampled_energy(backend.evaluate(Wanted::energies), parabola.roots[point]);
  }
  backend.temper(present);
  return parabola;
}

}  // namespace

std::vector<double> potential_energies(Simulation& simulation, States states) {
  const double scale = simulation.parameters().solute_scale;
  const auto is_tempered_otherwise = [&](const HamiltonianParameters* state) { return state->solute_scale != scale; };
  const std::vector<std::optional<double>> restraints = other_restraint_energies(simulation, states);
  Parabola parabola{};
  if (std::ranges::any_of(states, is_tempered_otherwise)) parabola = probe_tempering(simulation);

  // The present state comes last, so that the next step can use its forces.
  const Evaluation present = simulation.backend().evaluate(Wanted::energies);
  simulation.check();
  parabola.energies[0] = simulation.sampled_energy(present);

  ForceServer* const server = simulation.server();
  std::vector<double> energies =
      server != nullptr ? server->pull_energy_changes(simulation.step(), states) : std::vector<double>(states.size());
  for (std::size_t k = 0; k < states.size(); ++k) {
    if (const std::optional<double> other = restraints[k]) energies[k] += *other - present.energy[term::restraint];
    energies[k] += is_tempered_otherwise(states[k])
                       ? interpolate_in_root(parabola.roots, parabola.energies, std::sqrt(states[k]->solute_scale))
                       : parabola.energies[0];
    require_finite(energies[k], simulation.step(), "potential energy");
  }
  return energies;
}

}  // namespace tessera
