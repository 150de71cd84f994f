#include <algorithm>
#include <array>
#include <cmath>

#include "core/constraints/virtual_site.hpp"
#include "core/model/model.hpp"

namespace tessera {
namespace {

/// Brings each constraint to its length in turn by moving its second atom, which settles a star in one sweep.
void enforce(std::span<const GroupConstraint> constraints, std::span<Double3> x) {
  constexpr int max_sweeps = 50;
  constexpr double tolerance = 1e-5;  // nm
  for (int sweep = 0; sweep < max_sweeps; ++sweep) {
    double worst = 0;
    for (const auto [a, b, length] : constraints) {
      const Double3 arm = x[b] - x[a];
      const double distance = norm(arm);
      worst = std::max(worst, std::abs(distance - length));
      x[b] = x[a] + (distance > 0 ? length / distance * arm : Double3{length, 0, 0});
    }
    if (worst < tolerance) return;
  }
}

}  // namespace

double group_reach(const Model& model, std::span<const Double3> positions) {
  double reach2 = 0;
  for (std::size_t group = 0; group + 1 < model.group_first.size(); ++group) {
    const int first = model.group_first[group], size = model.group_first[group + 1] - first;
    const Species& species = model.species[model.species_of_atom[model.group_atoms[first]]];
    const GroupType& type = model.group_types[species.group_type];
    std::array<Double3, max_group_atoms> x;
    for (int k = 0; k < type.atoms; ++k) x[k] = positions[model.group_atoms[first + k]];
    enforce(std::span(model.group_constraints).subspan(type.first_constraint, type.constraints), x);
    for (int k = 0; k < type.sites; ++k) {
      const GroupSite& site = model.group_sites[type.first_site + k];
      const Double3 origin = x[site.parents[0]];
      x[type.atoms + k] = origin + site_offset(site, x[site.parents[1]] - origin, x[site.parents[2]] - origin);
    }
    Double3 mean{};
    for (int k = 0; k < size; ++k) mean += (1.0 / size) * x[k];
    for (int k = 0; k < size; ++k) reach2 = std::max(reach2, norm2(x[k] - mean));
  }
  return std::sqrt(reach2);
}

}  // namespace tessera
