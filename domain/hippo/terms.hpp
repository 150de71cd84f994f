// HIPPO's nonbonded terms as a force evaluation sees them. Each back end compiles them apart from the rest of it.
#pragma once

#include "core/cell.hpp"
#include "core/energy.hpp"
#include "core/hippo/records.hpp"
#include "core/settings.hpp"

namespace tessera::hippo {

/// The first members are those of ForceField. All are collective.
class Terms {
 public:
  virtual ~Terms() = default;

  virtual void configure(const Layout& layout) = 0;
  virtual void set_cell(const Cell& cell) = 0;
  virtual void plan_meshes() = 0;
  /// After a migration, once the tuples are renumbered and before the halo is narrowed.
  virtual void adopt_atoms() = 0;

  /// Follows the halo lane's delivery of the positions, and precedes its return of the forces.
  virtual void add_forces(Wanted wanted) = 0;
  /// Adds what the last `add_forces` wanted beside the forces.
  virtual void add_totals(Wanted wanted, Evaluation& evaluation) = 0;
  /// The owned atoms' induced dipoles in e nm, as of the last `add_forces`. In back-end memory.
  virtual const VectorAnd<float>* dipoles() const = 0;
};

}  // namespace tessera::hippo
