// Periodic systems of point charges, and their exact electrostatics.
#pragma once

#include <vector>

#include "core/geometry/cell.hpp"
#include "core/nonbonded/splitting.hpp"

namespace tessera::mesh_test {

struct Sample {
  Cell cell;
  std::vector<Double3> positions;
  std::vector<double> charges;
};

struct Coulomb {
  std::vector<Double3> forces;
  double energy = 0;
  Symmetric<double> virial{};

  Coulomb& operator+=(const Coulomb& other);
};

/// Rigid three-site water at its liquid density, relaxed by Monte Carlo. Cations replace the last molecules.
Sample make_water(const Cell& cell, int cations);

/// That many copies along each edge; the first is the original.
Sample replicated(const Sample& sample, int copies);

/// A converged Gaussian Ewald sum with no pair excluded, and a uniform background for any net charge.
Coulomb ewald_sum(const Sample& sample);

/// What the mesh leaves to the pairs, self energies included.
Coulomb pair_sum(const Sample& sample, const Splitting& splitting, double cutoff);

}  // namespace tessera::mesh_test
