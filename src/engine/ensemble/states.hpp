// The thermodynamic states that replicas exchange, and what it takes to put a simulation into one.
#pragma once

#include <memory>
#include <span>
#include <vector>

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

  // These are collective over the context's ranks.

  /// Lets the device begin the work of `reduced_energies`, which must be the context's next call.
  void start_energies(Context& context) const;
  /// (U + pV) / kT of the context's present positions in each of `states`. There is a pV only under a barostat.
  std::vector<double> reduced_energies(Context& context, std::span<const int> states) const;
  /// Changes the context's state, and scales its velocities to the new temperature.
  void move(Context& context, int from, int to) const;

 private:
  std::vector<double> temperatures_;       // K, of the bath
  std::vector<Hamiltonian> hamiltonians_;  // empty if all are equal
  std::uint64_t seed_ = 0;
};

/// PREFIX.mbar.csv: the reduced energy of the context's positions in every state. It borrows the first two arguments.
std::unique_ptr<Reporter> make_mbar_table(const ThermodynamicStates& states, Context& context, std::int64_t interval);

}  // namespace tessera
