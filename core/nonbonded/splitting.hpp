// How Coulomb's law is divided between pairs and the mesh.
//
// With x = r / cutoff, the mesh carries (the integral of chi from 0 to x) / r, which is 1 / r beyond the cutoff.
#pragma once

#include <cstdint>
#include <vector>

#include "core/geometry/cell.hpp"
#include "core/system/settings.hpp"

namespace tessera {

/// The range of the relative RMS force error that a user may ask for.
inline constexpr double least_ewald_tolerance = 1e-5, greatest_ewald_tolerance = 5e-3;

struct Splitting {
  std::vector<double> chi;  // in powers of x^2; chi(1) = 0, and its integral over [0, 1] is 1
  int order;                // of the B-splines: 4, 6 or 8
  double spacing;           // of the mesh, at most, in nm
  bool halved;              // the splines then lie on a mesh twice as fine; see halving.hpp
};

/// The cheapest that meets the tolerance at this cutoff. Throws InputError if the tolerance is out of range, or if a
/// halved mesh is asked for and cannot meet it.
Splitting choose_splitting(const Interactions& interactions);
/// Whether a halved mesh can meet the tolerance at this cutoff.
bool can_halve_mesh(const Interactions& interactions);

/// Even sizes of at least 16, with no prime factor above 7. Throws InputError if the mesh would be too large to index.
Int3 choose_mesh(const Cell& cell, double spacing);
/// The least such mesh with this many points along each edge.
Int3 mesh_of_at_least(const Double3& points, const Cell& cell);

/// Whether a halved mesh makes the steps of such a system faster, as measured on Hopper.
bool pays_to_halve_mesh(Interactions interactions, const Cell& cell, std::int64_t atoms);

/// Three times the sizes of a top mesh that `choose_mesh` allows.
Int3 choose_two_level_mesh(const Cell& cell, double spacing);
/// How far a cell may be strained before the two levels are fitted again.
inline constexpr double greatest_two_level_strain = 4e-3;

/// How ranks share a mesh. docs/electrostatics.md compares them.
enum class MeshSharing : std::uint8_t { replicated, distributed, two_level };

/// The default for a mesh of this size, however many the ranks are.
MeshSharing usual_sharing(const Int3& mesh, bool halved);

}  // namespace tessera
