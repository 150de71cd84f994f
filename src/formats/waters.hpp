// Finding water molecules, whatever their residues are called.
#pragma once

#include <functional>

#include "core/system/system.hpp"

namespace tessera {

/// Adds to `system.waters` each oxygen that bonds or constraints join to two hydrogens and to nothing else, virtual
/// sites aside, and that is not listed yet. Call it once atoms, bonds, angles, constraints and sites are read.
///
/// The H-H distance comes from a constraint, else a bond, else the angle. A water with none of them, or with unequal
/// O-H lengths, has no rigid form and is left out.
void find_waters(System& system, const std::function<bool(int atom)>& is_oxygen);

/// For files without elements: an oxygen's mass, to which that of its hydrogens may have been repartitioned.
void find_waters_by_mass(System& system);

}  // namespace tessera
