#include "core/nonbonded/splitting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.hpp"

namespace tessera {
namespace {

constexpr int least_mesh_size = 16, greatest_mesh_size = 4096;
constexpr double greatest_mesh_points = 1e9;
// Here, summing a whole mesh over eight GPUs and transforming it on each costs about four rounds of messages.
constexpr std::int64_t least_distributed_points = 1'000'000, least_distributed_halved_points = 400'000;
// Systems of this size, about 8 million atoms, have work for several nodes.
constexpr std::int64_t least_two_level_points = 4'500'000;

struct FittedSplit {
  bool halved;
  int order;
  double points_per_cutoff;
  double error;               // at the fitted cutoff
  std::vector<double> shape;  // chi in powers of 1 - x^2, from the first on, up to a factor
};

constexpr double fitted_cutoff = 0.9;  // nm

/// Each kind in order of cost.
const std::vector<FittedSplit>& fitted_splits() {
  static const std::vector<FittedSplit> splits = {
#include "core/nonbonded/fitted_splits.inc"
  };
  return splits;
}

/// The error doubles towards the least cutoff, or grows as the inverse cube if the mesh is halved. Towards longer
/// cutoffs it is taken to fall only as that of uncorrelated charges, although that of water falls faster.
double expected_error(const FittedSplit& split, double cutoff) {
  constexpr double rounding = 5e-6;  // of the charges on the mesh
  const double power = cutoff >= fitted_cutoff ? 0.5 : split.halved ? 3 : 1.2;
  return std::hypot(split.error * std::pow(fitted_cutoff / cutoff, power), rounding);
}

std::vector<double> chi_of(const FittedSplit& split) {
  std::vector<double> chi(split.shape.size() + 1);
  for (auto coefficient = split.shape.rbegin(); coefficient != split.shape.rend(); ++coefficient) {
    chi[0] += *coefficient;
    std::adjacent_difference(chi.begin(), chi.end(), chi.begin());  // times 1 - x^2
  }
  double integral = 0;
  for (std::size_t k = 0; k < chi.size(); ++k) integral += chi[k] / static_cast<double>(2 * k + 1);
  for (double& coefficient : chi) coefficient /= integral;
  return chi;
}

bool has_small_factors(int size) {
  for (const int prime : {2, 3, 5, 7}) {
    while (size % prime == 0) size /= prime;
  }
  return size == 1;
}

}  // namespace

Splitting choose_splitting(const Interactions& interactions) {
  const double tolerance = interactions.ewald_tolerance, cutoff = interactions.cutoff;
  if (!(tolerance >= least_ewald_tolerance && tolerance <= greatest_ewald_tolerance)) {
    throw InputError(fmt::format("ewald-tolerance is {:g}, but must be between {:g} and {:g}", tolerance,
                                 least_ewald_tolerance, greatest_ewald_tolerance));
  }
  if (interactions.halved_mesh && !can_halve_mesh(interactions)) {
    throw InputError(fmt::format("a halved mesh cannot meet an ewald-tolerance of {:g} with a cutoff of {:g} nm",
                                 tolerance, cutoff));
  }
  const std::vector<FittedSplit>& splits = fitted_splits();
  const FittedSplit& split = *std::find_if(splits.begin(), splits.end() - 1, [&](const FittedSplit& candidate) {
    return candidate.halved == interactions.halved_mesh && expected_error(candidate, cutoff) <= tolerance;
  });
  return {chi_of(split), split.order, cutoff / split.points_per_cutoff, split.halved};
}

bool can_halve_mesh(const Interactions& interactions) {
  return std::ranges::any_of(fitted_splits(), [&](const FittedSplit& split) {
    return split.halved && expected_error(split, interactions.cutoff) <= interactions.ewald_tolerance;
  });
}

Int3 choose_mesh(const Cell& cell, double spacing) {
  const Double3 lengths = edge_lengths(cell), height = heights(cell);
  Double3 points{};
  for (int axis = 0; axis < 3; ++axis) {
    // The waves that an axis resolves follow from its length. Their aliases push harder where its planes are closer
    // than its points, which a slightly finer mesh makes up for.
    points[axis] = lengths[axis] / spacing * std::pow(lengths[axis] / height[axis], 0.2);
  }
  return mesh_of_at_least(points, cell);
}

Int3 mesh_of_at_least(const Double3& points, const Cell& cell) {
  const Double3 lengths = edge_lengths(cell);
  Int3 mesh{};
  for (int axis = 0; axis < 3; ++axis) {
    int size = least_mesh_size;
    while (size <= greatest_mesh_size && !(size >= points[axis] && has_small_factors(size))) size += 2;
    mesh[axis] = size;
  }
  if (std::max({mesh.x, mesh.y, mesh.z}) > greatest_mesh_size ||
      static_cast<double>(product(mesh)) > greatest_mesh_points) {
    throw InputError(fmt::format(
        "a box of {:g} x {:g} x {:g} nm is too large for an Ewald mesh with a spacing of {:.3g} nm (at most {} points "
        "along an edge and {:g} in all); raise cutoff or ewald-tolerance",
        lengths.x, lengths.y, lengths.z, lengths.x / points.x, greatest_mesh_size, greatest_mesh_points));
  }
  return mesh;
}

bool pays_to_halve_mesh(Interactions interactions, const Cell& cell, std::int64_t atoms) {
  // A smaller system waits for the mesh's chain of kernels, which the filters make longer.
  constexpr std::int64_t least_atoms = 60'000, many_atoms = 1'000'000;
  if (atoms < least_atoms || !can_halve_mesh(interactions)) return false;
  // The filters' work grows with a patch's width in fine points, which is large in skewed and in thin cells. The
  // transform that they spare grows faster than the system.
  const double widest = atoms < many_atoms ? 12.2 : 15.5, usual_patch = interactions.cutoff + 0.35;  // the last in nm
  interactions.halved_mesh = true;
  constexpr double rounding_up = 1.05;  // to sizes with small factors
  const double fine_spacing = choose_splitting(interactions).spacing / (2 * rounding_up);
  const Double3 length = edge_lengths(cell), height = heights(cell);
  for (int axis = 0; axis < 3; ++axis) {
    if (length[axis] > widest * fine_spacing * std::floor(height[axis] / usual_patch)) return false;
  }
  return true;
}

Int3 choose_two_level_mesh(const Cell& cell, double spacing) {
  constexpr int coarsening = 3;
  choose_mesh(cell, spacing);  // refuses what is too large
  return coarsening * choose_mesh(cell, coarsening * spacing);
}

MeshSharing usual_sharing(const Int3& mesh, bool halved) {
  if (halved && product(mesh) >= least_two_level_points) return MeshSharing::two_level;
  const std::int64_t least = halved ? least_distributed_halved_points : least_distributed_points;
  return product(mesh) >= least ? MeshSharing::distributed : MeshSharing::replicated;
}

}  // namespace tessera
