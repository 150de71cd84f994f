// The mean Lennard-Jones energy that the cutoff and the switch leave out.
#include <cmath>
#include <numbers>

#include "core/error.hpp"
#include "core/model/model.hpp"

namespace tessera {
namespace {

/// The mean over all pairs i <= j.
System::LennardJones mean_coefficients(const Model& model, double copies, double root) {
  std::vector<double> counts(model.lj_types);
  for (const std::int32_t species : model.species_of_atom) counts[model.species[species].lj_type] += copies;
  const double atoms = copies * model.atoms();
  const std::vector<int>& powers = model.tempering.lj_powers;
  const auto factor = [&](int type) { return !powers.empty() && powers[type] == 1 ? root : 1; };
  System::LennardJones mean;
  for (int a = 0; a < model.lj_types; ++a) {
    for (int b = 0; b < model.lj_types; ++b) {
      const double weight = factor(a) * factor(b) * counts[a] * (counts[b] + (a == b ? 1 : 0)) / (atoms * (atoms + 1));
      mean.c6 += weight * model.lj[a * model.lj_types + b].c6;
      mean.c12 += weight * model.lj[a * model.lj_types + b].c12;
    }
  }
  return mean;
}

/// The integral of (1 - S) u r^2 over the switch, by Simpson's rule.
double switched_part(const System::LennardJones& lj, double start, double end) {
  constexpr int panels = 2000;
  const double step = (end - start) / panels;
  double sum = 0;
  for (int k = 1; k <= panels; ++k) {
    const double x = static_cast<double>(k) / panels, r = start + k * step;
    const double weight = k == panels ? 1 : 2 + 2 * (k % 2), removed = x * x * x * (10 + x * (6 * x - 15));
    sum += weight * removed * (lj.c12 * std::pow(r, -10) - lj.c6 * std::pow(r, -4));
  }
  return sum * step / 3;
}

}  // namespace

double dispersion_coefficient(const Model& model, std::int64_t copies, const Interactions& interactions, double root) {
  if (!interactions.dispersion_correction || interactions.electrostatics == Electrostatics::direct) return 0;
  const bool switched = interactions.lj_modifier == LjModifier::potential_switch;
  if (!switched && interactions.lj_modifier != LjModifier::none) {
    throw InputError("the dispersion correction needs lj-modifier none or switch");
  }
  const System::LennardJones lj = mean_coefficients(model, static_cast<double>(copies), root);
  const double cutoff = interactions.cutoff, atoms = static_cast<double>(copies) * model.atoms();
  double integral = lj.c12 / (9 * std::pow(cutoff, 9)) - lj.c6 / (3 * std::pow(cutoff, 3));
  if (switched) integral += switched_part(lj, interactions.switch_distance, cutoff);
  return 2 * std::numbers::pi * atoms * atoms * integral;
}

}  // namespace tessera
