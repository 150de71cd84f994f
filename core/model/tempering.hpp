// Solute tempering, or REST2 (Wang, Friesner and Berne, J. Phys. Chem. B 115, 9431, 2011), with the rule for torsions
// of Bussi, Mol. Phys. 112, 379, 2014.
//
// A pair or a torsion is multiplied by sqrt(lambda) for each of its two end atoms that is in the solute. The code calls
// that factor `root`. The potential energy is therefore a quadratic function of it.
#pragma once

#include <array>
#include <span>

#include "core/model/model.hpp"

namespace tessera {

/// Gives the solute entries of its own in the model's tables, and lists them in `Model::tempering`. No value changes,
/// so the tables have the same shape at every temperature. The model must be fresh from `compile_model`.
void separate_solute(const System& system, std::span<const int> solute, Model& model);

/// Three values of `root` that lie well apart.
inline constexpr std::array<double, 3> spread_roots = {0, 0.5, 1};

/// The value at `root` of the quadratic function that has `values` at `roots`.
double interpolate_in_root(const std::array<double, 3>& roots, const std::array<double, 3>& values, double root);

}  // namespace tessera
