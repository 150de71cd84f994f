// What acts on the whole system at rebuild steps: removal of centre-of-mass motion, thermostats and barostats.
#pragma once

#include <memory>
#include <vector>

#include "src/formats/output/checkpoint.hpp"

namespace tessera {

struct Problem;
class Simulation;

class Coupling {
 public:
  virtual ~Coupling() = default;
  /// Collective. Called at every multiple of the rebuild interval after step 0, just before the rebuild. One that waits
  /// for the device should act at only some of them. What it does may depend only on the simulation and on what it
  /// saves.
  virtual void apply(Simulation& simulation) = 0;
  /// Whether it compares energies, which must then not jump at the cutoff.
  virtual bool needs_continuous_energy() const { return false; }
  virtual void save(Sections& /*sections*/) const {}
  virtual void restore(const Sections& /*sections*/) {}
};

/// Couplings act in the order of this list.
using Couplings = std::vector<std::unique_ptr<Coupling>>;

/// The couplings that the problem's settings ask for.
Couplings make_couplings(const Problem& problem);

}  // namespace tessera
