#include "src/engine/setup/velocity_masses.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/model/compile/stages.hpp"

namespace tessera {
namespace {

constexpr double natural_hydrogen_mass = 1.008;

/// How likely the velocities are if the atoms have the masses in `rigidity`. It assumes the Maxwell distribution on the
/// constraints, at the temperature that fits best.
double log_likelihood(const compile::Rigidity& rigidity, std::span<const Double3> velocities) {
  double sum = 0, twice_kinetic = 0, freedom = 0;
  for (std::size_t atom = 0; atom < velocities.size(); ++atom) {
    if (const double mass = rigidity.masses[atom]; mass > 0) {
      sum += 3 * std::log(mass);
      twice_kinetic += mass * norm2(velocities[atom]);
      freedom += 3;
    }
  }
  const auto inverse_mass = [&](int atom) { return rigidity.masses[atom] > 0 ? 1 / rigidity.masses[atom] : 0; };
  for (const System::Constraint& constraint : rigidity.constraints) {
    sum += std::log(inverse_mass(constraint.atoms[0]) + inverse_mass(constraint.atoms[1]));
    --freedom;
  }
  return (sum - freedom * std::log(twice_kinetic)) / 2;
}

}  // namespace

bool adapt_velocities_to_masses(const System& system, const ConstraintSettings& settings, Start& start, Log& log) {
  const bool topology_is_repartitioned = std::ranges::any_of(
      system.atoms, [](const System::Atom& atom) { return atom.hydrogen && atom.mass > 1.2 * natural_hydrogen_mass; });
  if (!start.has_velocities() || !(settings.hydrogen_mass || start.hydrogen_mass() || topology_is_repartitioned))
    return false;

  const auto with = [&](std::optional<double> hydrogen_mass) {
    ConstraintSettings changed = settings;
    changed.hydrogen_mass = hydrogen_mass;
    return compile::apply_constraint_settings(system, changed);
  };
  const compile::Rigidity present = with(settings.hydrogen_mass);
  compile::Rigidity earlier = with(start.hydrogen_mass());
  const auto consider = [&](const compile::Rigidity& other, double least_evidence) {
    const std::vector<Double3>& velocities = start.coordinates().velocities;
    if (log_likelihood(other, velocities) > log_likelihood(earlier, velocities) + least_evidence) earlier = other;
  };
  if (!start.is_checkpoint()) consider(present, 0);
  // The earlier stage may have had a topology with ordinary masses, but it takes odds of e^10 to believe so.
  if (topology_is_repartitioned && !start.hydrogen_mass()) consider(with(natural_hydrogen_mass), 10);
  if (earlier.masses == present.masses) return false;

  std::vector<float> scales(present.masses.size(), 1);
  for (std::size_t atom = 0; atom < scales.size(); ++atom) {
    if (present.masses[atom] > 0)
      scales[atom] = static_cast<float>(std::sqrt(earlier.masses[atom] / present.masses[atom]));
  }
  start.scale_velocities(std::move(scales));
  log.line("The starting velocities are for other hydrogen masses, and are scaled to keep the temperature");
  return true;
}

}  // namespace tessera
