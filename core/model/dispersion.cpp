// The mean Lennard-Jones energy that the cutoff and the switch leave out. The programs differ in which pairs they
// average over, in whether they count the repulsion, and in whether they make up for a shift.
#include <cmath>
#include <numbers>

#include "core/error.hpp"
#include "core/model/model.hpp"
#include "core/nonbonded/pair.hpp"

namespace tessera {
namespace {

/// What tempering multiplies a type's terms by.
double tempered(const Model& model, int type, double root) {
  const std::vector<int>& powers = model.tempering.lj_powers;
  return !powers.empty() && powers[type] == 1 ? root : 1;
}

/// The mean over all pairs i <= j, or without `halves` over all i and j.
System::LennardJones mean_coefficients(const Model& model, double copies, double root, bool halves = true) {
  std::vector<double> counts(model.lj_types);
  for (const std::int32_t species : model.species_of_atom) counts[model.species[species].lj_type] += copies;
  const double atoms = copies * model.atoms();
  const auto factor = [&](int type) { return tempered(model, type, root); };
  const int self = halves ? 1 : 0;
  System::LennardJones mean;
  for (int a = 0; a < model.lj_types; ++a) {
    for (int b = 0; b < model.lj_types; ++b) {
      const double weight =
          factor(a) * factor(b) * counts[a] * (counts[b] + (a == b ? self : 0)) / (atoms * (atoms + self));
      mean.c6 += weight * model.lj[a * model.lj_types + b].c6;
      mean.c12 += weight * model.lj[a * model.lj_types + b].c12;
    }
  }
  return mean;
}

/// GROMACS's mean, over the pairs i < j that are not excluded.
System::LennardJones mean_of_included(const Model& model, double copies, const Interactions& interactions,
                                      double root) {
  double pairs = std::pow(copies * model.atoms(), 2);
  const System::LennardJones all = mean_coefficients(model, copies, root, false);
  System::LennardJones sum{pairs * all.c6, pairs * all.c12};
  const auto species = [&](int atom) -> const Species& { return model.species[model.species_of_atom[atom]]; };
  const auto leave_out = [&](int i, int j) {
    const int a = species(i).lj_type, b = species(j).lj_type;
    const double weight = copies * tempered(model, a, root) * tempered(model, b, root);
    sum.c6 -= weight * model.lj[a * model.lj_types + b].c6;
    sum.c12 -= weight * model.lj[a * model.lj_types + b].c12;
    pairs -= copies;
  };
  for (int atom = 0; atom < model.atoms(); ++atom) {
    leave_out(atom, atom);
    for (int k = 0; k < species(atom).exclusions; ++k) {
      leave_out(atom, atom + model.exclusion_offsets[species(atom).first_exclusion + k]);
    }
  }
  if (pairs <= 0) return {};
  return {sum.c6 / pairs, interactions.dispersion_form == DispersionForm::gromacs ? sum.c12 / pairs : 0};
}

/// What the modifier takes from a pair's energy, as the pair kernels compute it.
class Modification {
 public:
  Modification(Interactions interactions, const System::LennardJones& lj)
      : cutoff_(interactions.cutoff), c6_(6 * lj.c6 / std::pow(cutoff_, 6)), c12_(12 * lj.c12 / std::pow(cutoff_, 12)) {
    interactions.electrostatics = Electrostatics::reaction_field;  // which needs no Ewald split
    parameters_ = make_pair_parameters(interactions, {});
    const bool switches = interactions.lj_modifier != LjModifier::none && interactions.lj_modifier != LjModifier::shift;
    end_ = interactions.lj_range();
    start_ = switches ? interactions.switch_distance : end_;
    if (interactions.lj_modifier != LjModifier::none) shift_ = at(std::min(start_, end_ / 2));
  }

  /// Its value up to the switch distance.
  double shift() const { return shift_; }

  /// Its integral with r^2 up to the end of the terms, by the midpoint rule within the switch.
  double integral() const {
    constexpr int panels = 4000;
    const double step = (end_ - start_) / panels;
    double sum = shift_ * std::pow(start_, 3) / 3;
    for (int k = 0; k < panels && step > 0; ++k) {
      const double r = start_ + (k + 0.5) * step;
      sum += at(r) * r * r * step;
    }
    return sum;
  }

 private:
  double at(double distance) const {
    const double r = distance / cutoff_;
    const double modified = visit_forms(parameters_, [&]<CoulombForm, LjForm Form>() {
      return lennard_jones<Form, double>(parameters_, r * r, 1 / r, c6_, c12_, 0).energy;
    });
    return lennard_jones<LjForm::plain, double>({}, r * r, 1 / r, c6_, c12_, 0).energy - modified;
  }

  double cutoff_, c6_, c12_;
  PairParameters parameters_{};
  double start_ = 0, end_ = 0, shift_ = 0;
};

bool is_gromacs_form(const Interactions& interactions) {
  const DispersionForm form = interactions.dispersion_form;
  return form == DispersionForm::gromacs || form == DispersionForm::gromacs_c6;
}

bool is_corrected(const Interactions& interactions) {
  return interactions.dispersion_correction && interactions.electrostatics != Electrostatics::direct;
}

/// The integral of u r^2 from `end` on.
double tail(const System::LennardJones& lj, double end) {
  return lj.c12 / (9 * std::pow(end, 9)) - lj.c6 / (3 * std::pow(end, 3));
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
  if (!is_corrected(interactions)) return 0;
  const auto count = static_cast<double>(copies);
  const double end = interactions.lj_range(), atoms = count * model.atoms();
  if (is_gromacs_form(interactions)) {
    const System::LennardJones lj = mean_of_included(model, count, interactions, root);
    return 2 * std::numbers::pi * atoms * atoms * (tail(lj, end) + Modification(interactions, lj).integral());
  }
  const bool switched = interactions.lj_modifier == LjModifier::potential_switch;
  if (!switched && interactions.lj_modifier != LjModifier::none) {
    throw InputError("the dispersion correction needs lj-modifier none or switch");
  }
  const bool is_amber = interactions.dispersion_form == DispersionForm::amber;
  System::LennardJones lj = mean_coefficients(model, count, root, !is_amber);
  if (is_amber) lj.c12 = 0;
  double integral = tail(lj, end);
  if (switched) integral += switched_part(lj, interactions.switch_distance, end);
  return 2 * std::numbers::pi * atoms * atoms * integral;
}

// The integral counts each atom as its own neighbour, and this takes that back.
double dispersion_constant(const Model& model, std::int64_t copies, const Interactions& interactions, double root) {
  if (!is_corrected(interactions) || !is_gromacs_form(interactions)) return 0;
  const auto count = static_cast<double>(copies);
  return -count * model.atoms() / 2 *
         Modification(interactions, mean_of_included(model, count, interactions, root)).shift();
}

}  // namespace tessera
