// The forces and energies of bonded tuples. Every kind but Exclusion has an overload
//
//   tuple_forces(parameters, coefficients, x, f, add_energy)
//
// `x` holds the atoms' positions in nm from any nearby origin, and `f` receives their forces in kJ/mol/nm.
// `coefficients` is the model's table. `add_energy(term::Index, Real)` receives kJ/mol, always under an index that is
// known at compile time. Results are finite for any geometry; a force whose direction is undefined is zero.
#pragma once

#include "core/bonded/angle.hpp"     // IWYU pragma: export
#include "core/bonded/distance.hpp"  // IWYU pragma: export
#include "core/bonded/torsion.hpp"   // IWYU pragma: export
