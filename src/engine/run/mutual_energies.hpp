// The nonbonded energies between selections of atoms, for the option energy-between.
#pragma once

#include <memory>
#include <vector>

#include "src/engine/context/context.hpp"

namespace tessera {

/// In kJ/mol, with 1-4 pairs and all of an Ewald sum, and without the dispersion correction.
struct MutualEnergy {
  double coulomb = 0, lj = 0;
};

/// These energies are bilinear in the atoms' parameters. So that between A and B is E(A and B) - E(A) - E(B), where
/// each is of a context in which no other atom has a charge or a Lennard-Jones term. Every member is collective.
class MutualEnergies {
 public:
  /// `options` are those of the job before it loaded its input. The contexts start at the given coordinates.
  MutualEnergies(const Job& job, Options options);
  ~MutualEnergies();

  void set_state(const State& state);
  /// One for each value of the option.
  std::vector<MutualEnergy> evaluate();

 private:
  struct Part;
  std::vector<std::unique_ptr<Part>> parts_;  // for each pair of selections: both, the first, and the second
};

}  // namespace tessera
