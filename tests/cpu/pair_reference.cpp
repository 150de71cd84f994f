// Textbook energies in double precision, summed over all images and differentiated numerically.
#include <algorithm>
#include <cmath>
#include <span>

#include "core/nonbonded/pair.hpp"
#include "core/numeric/units.hpp"
#include "tests/cpu/pair_sample.hpp"

namespace tessera::test {
namespace {

/// Relative to the sizes of the terms. Rounding a position to float changes r^-13 by about 5e-6.
constexpr double precision = 2e-5;

}  // namespace

double PairSample::lj_energy(int i, int j, double r) const {
  const int pair = species_[i].lj_type * recipe_.lj_types + species_[j].lj_type;
  const double on = recipe_.interactions.switch_distance, off = recipe_.interactions.cutoff;
  const auto power = [&](int n) {
    const double plain = std::pow(r, -n), t = std::max(0.0, (r - on) / (off - on)), half = n / 2.0;
    switch (recipe_.interactions.lj_modifier) {
      case LjModifier::shift: return plain - std::pow(off, -n);
      case LjModifier::potential_switch: return plain * (1 - t * t * t * (10 - 15 * t + 6 * t * t));
      case LjModifier::charmm_switch:
        if (r < on) return plain;
        return plain * std::pow(off * off - r * r, 2) * (off * off + 2 * r * r - 3 * on * on) /
               std::pow(off * off - on * on, 3);
      case LjModifier::force_switch:
        if (r < on) return plain - std::pow(on * off, -half);
        return std::pow(std::pow(r, -half) - std::pow(off, -half), 2) / (1 - std::pow(on / off, half));
      default: return plain;
    }
  };
  return c6_[pair] == 0 ? 0 : c12_[pair] * power(12) - c6_[pair] * power(6);
}

double PairSample::screen(double r) const {
  const double cutoff = recipe_.interactions.cutoff, x2 = r * r / (cutoff * cutoff);
  if (recipe_.interactions.electrostatics == Electrostatics::reaction_field) {
    const double dielectric = recipe_.interactions.rf_dielectric, k = (dielectric - 1) / (2 * dielectric + 1);
    return (1 + k - k * x2) / cutoff;
  }
  double sum = 0;
  for (int n = static_cast<int>(recipe_.chi.size()) - 1; n >= 0; --n) sum = sum * x2 + recipe_.chi[n] / (2 * n + 1);
  return sum / cutoff;
}

bool PairSample::is_masked(int i, int j) const {
  const auto offsets = std::span(exclusion_offsets_).subspan(species_[i].first_exclusion, species_[i].exclusions);
  return i == j || (std::ranges::count(offsets, j - i) > 0 &&
                    is_near_exclusion(matrices_, atoms_[i].at_rebuild, atoms_[j].at_rebuild));
}

/// Adds atom i's half of the pair.
void PairSample::add_pair(int i, int j, const Double3& apart, bool masked, PairReference& sum) const {
  const Interactions& settings = recipe_.interactions;
  if (masked && settings.electrostatics != Electrostatics::ewald && !settings.rf_excluded_pairs) return;
  const double r = settings.cutoff * std::sqrt(pair_distance2((1 / settings.cutoff) * apart));
  const double step = 1e-6, charges = units::coulomb * species_[i].charge * species_[j].charge;
  const auto coulomb = [&](double x) { return charges * ((masked ? 0 : 1 / x) - screen(x)); };
  const auto lj = [&](double x) { return masked ? 0 : lj_energy(i, j, x); };
  const double lj_force = (lj(r - step) - lj(r + step)) / (2 * step);
  const double force = lj_force + (coulomb(r - step) - coulomb(r + step)) / (2 * step);
  if (r < settings.cutoff) {
    sum.lj += lj(r) / 2;
    sum.coulomb += coulomb(r) / 2;
    sum.forces[i] += force / r * apart;
    add_outer(sum.virial, apart, force / (2 * r) * apart);
  }
  // A pair at the cutoff may count or not.
  const double jump = std::abs(r / settings.cutoff - 1) < precision ? 1 : 0;
  const double force_error = precision * (std::abs(lj_force) + std::abs(charges) / 10) +
                             (precision + jump) * std::abs(force - lj_force) + jump * std::abs(lj_force);
  sum.force_error[i] += force_error;
  sum.virial_error += r * force_error * (jump + 0.01);
  sum.lj_error += (precision / 10 + jump) * std::abs(lj(r));
  sum.coulomb_error += (precision / 100 + jump) * std::abs(coulomb(r));
}

PairReference PairSample::brute_force(int stride) const {
  PairReference sum;
  sum.forces.resize(atoms_.size());
  sum.force_error.assign(atoms_.size(), shell_size / double{quanta_per_force});
  const double reach = recipe_.interactions.cutoff * (1 + precision);
  const Double3 height = heights(recipe_.cell);
  const int images = std::min({height.x, height.y, height.z}) > 2 * reach ? 1 : 27;
  for (int i = 0; i < std::ssize(atoms_); i += stride) {
    for (int j = 0; j < std::ssize(atoms_); ++j) {
      const Double3 nearest =
          (1 / counts_per_edge) * vec_cast<double>(difference(atoms_[i].position, atoms_[j].position));
      for (int n = -images / 2; n <= images / 2; ++n) {
        const Double3 apart = recipe_.cell(nearest + vec_cast<double>(shell_offset(n)));
        if (norm2(apart) < reach * reach) add_pair(i, j, apart, is_masked(i, j), sum);
      }
    }
  }
  return sum;
}

}  // namespace tessera::test
