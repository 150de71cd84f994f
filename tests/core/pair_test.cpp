#include "core/nonbonded/pair.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "core/numeric/units.hpp"

namespace tessera {
namespace {

constexpr double cutoff = 1.2, start = 0.9, c6 = 2.5e-3, c12 = 2.4e-6;

struct Value {
  double energy, force;  // kJ/mol, and kJ/mol/nm of repulsion
};

/// As a kernel does it: r^2 saturates at the cutoff, and an excluded pair has no 1/r.
template <class Real>
Value evaluate(const PairParameters& p, double r, bool coulomb, bool excluded = false) {
  const Real r2 = saturate(static_cast<Real>(r * r / (cutoff * cutoff))), inv_r = excluded ? 0 : inverse_sqrt(r2);
  const LjPair lj = make_lj_pair(c6, c12, cutoff);
  const double scale = coulomb ? p.charge_scale * p.charge_scale * (excluded ? p.excluded_weight : 1) : 1;
  return visit_forms(p, [&]<CoulombForm Coulomb, LjForm Lj>() {
    const PairTerm<Real> pair =
        coulomb ? screened_coulomb<Coulomb>(p, r2, inv_r) : lennard_jones<Lj, Real>(p, r2, inv_r, lj.c6, lj.c12, 0);
    return Value{scale * pair.energy * p.energy_unit, scale * pair.force_over_r * r / cutoff / quanta_per_force};
  });
}

/// Compares energies with `definition` and forces with its slope. `size(r)` is that of the largest part of the energy.
template <class Definition, class Size>
void expect_follows(const PairParameters& p, bool coulomb, bool excluded, Definition definition, Size size) {
  for (int k = 0; k < 100; ++k) {
    const double r = 0.205 + 0.01 * k, step = 1e-6, slope = (definition(r + step) - definition(r - step)) / (2 * step);
    for (const Value value : {evaluate<double>(p, r, coulomb, excluded), evaluate<float>(p, r, coulomb, excluded)}) {
      ASSERT_NEAR(value.energy, definition(r), 3e-6 * size(r)) << r;
      ASSERT_NEAR(value.force, -slope, 3e-6 * size(r) * (coulomb ? 3 : 12) / r) << r;
    }
  }
  if (excluded) return;
  const Value beyond = evaluate<float>(p, 1.01 * cutoff, coulomb);
  EXPECT_EQ(beyond.energy, 0);
  EXPECT_EQ(beyond.force, 0);
}

double bare_coulomb(double r) { return units::coulomb / r; }

double modified_lj(LjModifier modifier, double r) {
  const auto u = [](double at) { return c12 / std::pow(at, 12) - c6 / std::pow(at, 6); };
  const auto g = [&](int n) {
    return std::pow(cutoff, n) * std::pow(std::pow(r, -n) - std::pow(cutoff, -n), 2) /
           (std::pow(cutoff, n) - std::pow(start, n));
  };
  const double x = (r - start) / (cutoff - start), r2 = r * r, rc2 = cutoff * cutoff, rs2 = start * start;
  switch (modifier) {
    case LjModifier::shift: return u(r) - u(cutoff);
    case LjModifier::potential_switch: return u(r) * (x < 0 ? 1 : 1 + x * x * x * (-10 + 15 * x - 6 * x * x));
    case LjModifier::charmm_switch:
      return u(r) * (x < 0 ? 1 : std::pow(rc2 - r2, 2) * (rc2 + 2 * r2 - 3 * rs2) / std::pow(rc2 - rs2, 3));
    case LjModifier::force_switch:
      return x < 0 ? u(r) - c12 / std::pow(start * cutoff, 6) + c6 / std::pow(start * cutoff, 3)
                   : c12 * g(6) - c6 * g(3);
    default: return u(r);
  }
}

/// (1 - x^2)^degree, normalised.
std::vector<double> binomial_split(int degree) {
  std::vector<double> chi = {1};
  double integral = 1;
  for (int j = 1; j <= degree; ++j) {
    chi.push_back(-chi.back() * (degree - j + 1) / j);
    integral += chi.back() / (2 * j + 1);
  }
  for (double& a : chi) a /= integral;
  return chi;
}

TEST(Pair, ShortLennardJonesTermsEndSmoothlyAndHaveTheirOwnSlope) {
  constexpr double end = 1.05, step = 1e-6;
  for (const LjModifier modifier : {LjModifier::potential_switch, LjModifier::charmm_switch, LjModifier::force_switch,
                                    LjModifier::gromacs_switch}) {
    SCOPED_TRACE(static_cast<int>(modifier));
    const PairParameters p = make_pair_parameters(
        {.lj_modifier = modifier, .cutoff = cutoff, .switch_distance = start, .lj_cutoff = end}, binomial_split(4));
    const auto energy = [&](double r) { return evaluate<double>(p, r, false).energy; };
    for (const double r : {0.4, 0.89, 0.91, 1.0, 1.04}) {
      EXPECT_NEAR(evaluate<float>(p, r, false).force, (energy(r - step) - energy(r + step)) / (2 * step),
                  2e-5 * c6 / std::pow(r, 7))
          << r;
    }
    EXPECT_NEAR(energy(end - step), 0, 1e-6 * c6);
    EXPECT_NEAR(evaluate<float>(p, end - step, false).force, 0, 1e-3 * c6);
    EXPECT_EQ(evaluate<float>(p, end + 0.01, false).force, 0);
    EXPECT_EQ(evaluate<float>(p, 0.1, false, true).force, 0);
  }
}

TEST(Pair, EveryLennardJonesFormFollowsItsDefinition) {
  for (const LjModifier modifier : {LjModifier::none, LjModifier::shift, LjModifier::potential_switch,
                                    LjModifier::charmm_switch, LjModifier::force_switch}) {
    SCOPED_TRACE(static_cast<int>(modifier));
    const PairParameters p = make_pair_parameters({Electrostatics::ewald, modifier, cutoff, start}, binomial_split(4));
    expect_follows(
        p, false, false, [&](double r) { return modified_lj(modifier, r); },
        [](double r) { return c12 / std::pow(r, 12) + c6 / std::pow(r, 6); });
    EXPECT_EQ(evaluate<float>(p, 0.1, false, true).force, 0);
  }
}

TEST(Pair, EwaldSplitsFollowTheirDefinition) {
  for (const int degree : {3, 4, 5, PairParameters::max_degree}) {
    SCOPED_TRACE(degree);
    const std::vector<double> chi = binomial_split(degree);
    const PairParameters p = make_pair_parameters({.cutoff = cutoff}, chi);
    EXPECT_EQ(p.coulomb_form, degree <= 4 ? CoulombForm::cubic : CoulombForm::general);
    const auto screen = [&](double r) {
      double sum = 0;
      for (int j = 0; j <= degree; ++j) sum += chi[j] * std::pow(r / cutoff, 2 * j) / (2 * j + 1);
      return units::coulomb * sum / cutoff;
    };
    expect_follows(
        p, true, false, [&](double r) { return bare_coulomb(r) - screen(r); }, bare_coulomb);
    expect_follows(
        p, true, true, [&](double r) { return -screen(r); }, bare_coulomb);
    EXPECT_NEAR(evaluate<float>(p, 0, true, true).energy, -units::coulomb * chi[0] / cutoff, 1e-4);
  }
}

TEST(Pair, TheReactionFieldFollowsItsDefinition) {
  for (const double dielectric : {1.0, 78.3, HUGE_VAL}) {
    SCOPED_TRACE(dielectric);
    const double k = (std::isinf(dielectric) ? 0.5 : (dielectric - 1) / (2 * dielectric + 1)) / std::pow(cutoff, 3);
    const auto field = [&](double r) { return units::coulomb * (k * r * r - 1 / cutoff - k * cutoff * cutoff); };
    Interactions interactions{.electrostatics = Electrostatics::reaction_field, .cutoff = cutoff};
    interactions.rf_dielectric = dielectric;
    const PairParameters p = make_pair_parameters(interactions, {});
    expect_follows(
        p, true, false, [&](double r) { return bare_coulomb(r) + field(r); }, bare_coulomb);
    expect_follows(
        p, true, true, [](double) { return 0.0; }, bare_coulomb);
    interactions.rf_excluded_pairs = true;
    expect_follows(make_pair_parameters(interactions, {}), true, true, field, bare_coulomb);
  }
}

}  // namespace
}  // namespace tessera
