// The thermodynamic states that replicas exchange, and what it takes to put a simulation into one.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "src/engine/dynamics/other_states.hpp"
#include "src/engine/ensemble/replica_set.hpp"

namespace tessera {

/// State k has the temperature and the Hamiltonian of replica k's options. Every rank knows all of them.
class ThermodynamicStates {
 public:
  /// Collective over the job, once the contexts are made. Throws InputError unless the states can be exchanged.
  explicit ThermodynamicStates(ReplicaSet& replicas);

  int count() const { return static_cast<int>(temperatures_.size()); }
  /// For the exchanges' random numbers. It is that of replica 0.
  std::uint64_t seed() const { return seed_; }

  // These are collective over the simulation's ranks.

  /// Begins to find the potential energy of the present positions in each of `states`.
  StateEnergies start_energies(Simulation& simulation, std::span<const int> states) const;
  /// Turns those energies into (U + pV) / kT. There is a pV only under a barostat.
  std::vector<double> reduced(std::vector<double> energies, const Simulation& simulation,
                              std::span<const int> states) const;
  /// Changes the context's state, and scales its velocities to the new temperature.
  void move(Context& context, int from, int to) const;

 private:
  std::vector<double> temperatures_;  // K, of the bath
  std::vector<Hamiltonian> hamiltonians_;
  std::uint64_t seed_ = 0;
};

/// PREFIX.mbar.csv: the reduced energy of the positions in every state. It borrows the states.
std::unique_ptr<Reporter> make_mbar_table(const ThermodynamicStates& states, std::int64_t interval);

}  // namespace tessera
