#include "core/nonbonded/soft_core.hpp"

#include <cmath>

namespace tessera {

Mixing make_mixing(const SoftCore& core, lambda::Component component, double lambda) {
  const bool is_coulomb = component == lambda::coul, is_gapsys = core.function == SoftCore::Function::gapsys;
  const double beutler_scale = is_coulomb && !core.softens_coulomb ? 0 : core.alpha;
  const double scale = !is_gapsys ? beutler_scale : is_coulomb ? core.coulomb_reach : core.lj_reach;
  const double power = is_gapsys ? 1.0 / 6 : core.power;
  Mixing mixing{};
  for (int state = 0; state < 2; ++state) {
    const double rest = state == 0 ? lambda : 1 - lambda;
    // Gapsys's radius has no derivative where it vanishes, but then no pair lies within it.
    const double slope = is_gapsys && rest == 0 ? 0 : scale * power * std::pow(rest, power - 1);
    mixing.weight[state] = static_cast<float>(1 - rest);
    mixing.softness[state] = static_cast<float>(scale * std::pow(rest, power));
    mixing.softness_slope[state] = static_cast<float>(state == 0 ? slope : -slope);
  }
  return mixing;
}

PerturbedPairLaw make_perturbed_pair_law(const Interactions& interactions, const PairParameters& parameters) {
  const SoftCore& core = interactions.soft_core;
  const bool is_gapsys = core.function == SoftCore::Function::gapsys;
  const auto sigma6 = static_cast<float>(std::pow(core.sigma / interactions.cutoff, 6));
  const float least_sigma6 = core.softens_coulomb && !is_gapsys ? sigma6 : 0;
  const float shift4 = interactions.lj_modifier == LjModifier::shift ? std::pow(parameters.lj_end2, -2.0F) : 0;
  return {parameters, interactions.electrostatics, is_gapsys, sigma6, least_sigma6, shift4};
}

float make_c4(double c4, double cutoff) { return static_cast<float>(4 * c4 * quanta_per_force / std::pow(cutoff, 5)); }

}  // namespace tessera
