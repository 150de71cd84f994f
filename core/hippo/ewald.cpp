#include "core/hippo/ewald.hpp"

#include <algorithm>
#include <cmath>

#include "core/nonbonded/splitting.hpp"

namespace tessera::hippo {
namespace {

GaussianEwald with_spacing(double beta, double spacing) { return {beta, {spacing, spacing, spacing}}; }

/// Past this spacing, times beta, a mesh no longer resolves the screen itself.
constexpr double coarsest = 0.5;

/// `coarseness` is that of OpenMM's mesh, relative to its mesh for electrostatics.
GaussianEwald as_stated(const Description& description, const Description::Ewald& stated, double coarseness,
                        const Cell& cell, double cutoff) {
  if (stated.beta == 0) {
    const double beta = std::sqrt(-std::log(2 * description.tolerance)) / cutoff;
    // With splines of one order more, a mesh that is this much coarser than OpenMM's still has the smaller error.
    constexpr double gain = 1.2;
    const double usual = coarseness * 1.5 * std::pow(description.tolerance, 0.2);
    return with_spacing(beta, std::max(usual, std::min(gain * usual, coarsest)) / beta);
  }
  // Another cutoff stretches the screen and the mesh with it, which keeps the accuracy.
  const double stretch = cutoff / description.cutoff;
  const Double3 lengths = stretch * edge_lengths(cell);
  return {stated.beta / stretch, {lengths.x / stated.mesh.x, lengths.y / stated.mesh.y, lengths.z / stated.mesh.z}};
}

}  // namespace

Sums choose_sums(const Description& description, const Cell& cell, double cutoff, std::optional<double> tolerance) {
  if (!tolerance) {
    return {as_stated(description, description.electrostatic, 1, cell, cutoff),
            as_stated(description, description.dispersion, 2, cell, cutoff)};
  }
  // Fitted to water, in which each half then has about a third of the error. That of the pairs is near half of
  // exp(-(beta cutoff)^2). That of the mesh comes from the quadrupoles, and goes as the fourth power of the spacing.
  const double beta = std::sqrt(-std::log(*tolerance / 2)) / cutoff;
  const double spacing = std::min(11 * std::pow(*tolerance, 0.25) / std::max(beta, 3.5), coarsest) / beta;
  return {with_spacing(beta, spacing), with_spacing(beta, std::min(2 * spacing, coarsest / beta))};
}

Int3 choose_mesh(const Cell& cell, const GaussianEwald& sum, double coarsening) {
  constexpr double rounding = 1e-6;  // a mesh that is stated comes out as stated
  const Double3 lengths = ((1 - rounding) / coarsening) * edge_lengths(cell);
  return mesh_of_at_least({lengths.x / sum.spacing.x, lengths.y / sum.spacing.y, lengths.z / sum.spacing.z}, cell);
}

}  // namespace tessera::hippo
