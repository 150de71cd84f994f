// The order that grompp gives the atoms of an improper when _FF_AMBER_LEAP_ATOM_REORDERING is defined.
#pragma once

#include <array>
#include <set>
#include <utility>

#include "src/formats/gromacs/force_field.hpp"

namespace tessera::gromacs {

/// The result depends on the impropers seen before, so one object serves a whole topology.
class LeapOrder {
 public:
  /// `types` are the bonded types of `atoms`, and `entry` is what they matched under `function`.
  std::array<int, 4> operator()(std::array<int, 4> atoms, const TypeKey& types, int function, const TypeEntry& entry,
                                const ForceField& force_field);

 private:
  std::set<const TypeEntry*> seen_entries_;
  std::set<std::pair<int, std::array<int, 4>>> first_atoms_;
};

}  // namespace tessera::gromacs
