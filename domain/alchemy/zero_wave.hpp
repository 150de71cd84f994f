// The energy of a mesh's zero wave, which depends only on the net source and is no part of the mesh's potential.
#pragma once

#include <array>

#include "domain/alchemy/plan.hpp"

namespace tessera::alchemy {

/// Its energy and slope are times the volume, in kJ/mol nm^3. `root` is REST2's sqrt(lambda).
struct ZeroWave {
  double coefficient = 0;  // of the square of the net source
  /// The net source in state A, and what B adds to it: outside REST2's solute, and within.
  std::array<double, 2> in_a{}, added{};

  double change(double root) const { return added[0] + root * added[1]; }
  double source(double lambda, double root) const { return in_a[0] + root * in_a[1] + lambda * change(root); }
  double energy(double lambda, double root) const { return coefficient * source(lambda, root) * source(lambda, root); }
  double slope(double lambda, double root) const { return 2 * coefficient * source(lambda, root) * change(root); }
};

/// That of the uniform background of charge. It needs Ewald sums.
ZeroWave make_background(const Model& model, int copies, const Interactions& interactions, const Plan& plan);
/// It needs LJ-PME.
ZeroWave make_mean_dispersion(const Model& model, int copies, const Interactions& interactions, const Plan& plan);

}  // namespace tessera::alchemy
