#include "src/engine/dynamics/other_states.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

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

}  // namespace

StateEnergies::StateEnergies(Simulation& simulation, std::vector<const HamiltonianParameters*> states)
    : simulation_(simulation), states_(std::move(states)), restraints_(other_restraint_energies(simulation, states_)) {
  probes_ = std::ranges::any_of(states_, [&](const auto* state) { return is_tempered_otherwise(state); });
  if (probes_) {
    const double present = std::sqrt(simulation.parameters().solute_scale);
    roots_ = spread_roots;
    std::ranges::stable_sort(roots_, {}, [&](double root) { return std::abs(root - present); });
    roots_[0] = present;
    point_ = 2;
  }
  start_point();
}

bool StateEnergies::is_tempered_otherwise(const HamiltonianParameters* state) const {
  return state->solute_scale != simulation_.parameters().solute_scale;
}

void StateEnergies::start_point() {
  if (probes_) simulation_.backend().temper(roots_.at(point_));
  simulation_.backend().start_evaluation(Wanted::energies);
}

std::optional<std::vector<double>> StateEnergies::advance() {
  const Evaluation evaluation = simulation_.backend().evaluate(Wanted::energies);
  if (point_ == 0) return combine(evaluation);
  energies_.at(point_) = simulation_.sampled_energy(evaluation, roots_.at(point_));
  --point_;
  start_point();
  return {};
}

std::vector<double> StateEnergies::finish() {
  while (true) {
    if (auto energies = advance()) return std::move(*energies);
  }
}

std::vector<double> StateEnergies::combine(const Evaluation& present) {
  simulation_.check();
  energies_[0] = simulation_.sampled_energy(present);
  ForceServer* const server = simulation_.server();
  std::vector<double> energies = server != nullptr ? server->pull_energy_changes(simulation_.step(), states_)
                                                   : std::vector<double>(states_.size());
  for (std::size_t k = 0; k < states_.size(); ++k) {
    if (const std::optional<double> other = restraints_[k]) energies[k] += *other - present.energy[term::restraint];
    energies[k] += is_tempered_otherwise(states_[k])
                       ? interpolate_in_root(roots_, energies_, std::sqrt(states_[k]->solute_scale))
                       : energies_[0];
    require_finite(energies[k], simulation_.step(), "potential energy");
  }
  return energies;
}

}  // namespace tessera
