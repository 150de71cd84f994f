// Energies, forces and virials of whole back ends.
#include <algorithm>
#include <cmath>

#include "core/numeric/units.hpp"
#include "decomposition/patch_grid.hpp"
#include "tests/domain/reference.hpp"
#include "tests/domain/trial.hpp"

namespace tessera::test {
namespace {

using enum Electrostatics;

/// Float sums agree with the reference to this fraction of the sizes of their parts.
constexpr double rounding = 2e-5;

double rms(const std::vector<Double3>& vectors) {
  double sum = 0;
  for (const Double3& v : vectors) sum += norm2(v);
  return std::sqrt(sum / static_cast<double>(vectors.size()));
}

class ForcesOf : public BackendTest {
 protected:
  /// Also checks that the force bits do not depend on what is wanted.
  static void expect_reference(Sample sample) {
    keep_pairs_off_cutoff(sample);
    const Trial trial(sample, GetParam());
    trial->evaluate(Wanted::forces);
    const std::vector<Double3> forces = trial.forces();
    const Evaluation with_virial = trial->evaluate(Wanted::virial);
    EXPECT_TRUE(trial.forces() == forces);
    const Evaluation found = trial->evaluate(Wanted::energies);
    EXPECT_TRUE(trial.forces() == forces);
    EXPECT_TRUE(std::ranges::equal(with_virial.virial.value, found.virial.value));
    EXPECT_FALSE(trial->fault());
    if (test_world().is_root()) compare(sample, found, forces);
  }

 private:
  static void compare(const Sample& sample, const Evaluation& found, const std::vector<Double3>& forces) {
    const Reference due = compute_reference(sample);
    const double mesh = sample.interactions.electrostatics == ewald ? sample.interactions.ewald_tolerance : 0;
    for (int index = 0; index < term::count; ++index) {
      // Most Coulomb terms are large, and their errors cancel.
      const double precision = index == term::coulomb ? (rounding + mesh) / 20 : rounding;
      EXPECT_NEAR(found.energy[index], due.sums.energy[index], precision * due.size[index]) << term::names[index];
    }
    for (int k = 0; k < Symmetric<double>::size; ++k) {
      EXPECT_NEAR(found.virial.value[k], due.sums.virial.value[k], (rounding + mesh) / 10 * due.virial_size) << k;
    }
    // Each error is relative to the atom's force or a typical one, so that a clash cannot hide the other atoms' errors.
    constexpr double typical = 500;  // kJ/mol/nm
    std::vector<Double3> errors;
    for (int atom = 0; atom < sample.atoms(); ++atom) {
      errors.push_back((1 / std::max(typical, norm(due.forces[atom]))) * (forces[atom] - due.forces[atom]));
    }
    EXPECT_LT(rms(errors), rounding + mesh);
    EXPECT_LT(norm(std::ranges::max(errors, {}, [](const Double3& error) { return norm2(error); })),
              10 * (rounding + mesh));
  }
};

TEST_P(ForcesOf, EveryLennardJonesModifierMatchTheReference) {
  using enum LjModifier;
  Sample sample = solution(small_box, reaction_field);
  for (const LjModifier modifier : {none, shift, potential_switch, charmm_switch, force_switch}) {
    SCOPED_TRACE(static_cast<int>(modifier));
    sample.interactions.lj_modifier = modifier;
    sample.interactions.rf_excluded_pairs = !sample.interactions.rf_excluded_pairs;
    expect_reference(sample);
  }
}

TEST_P(ForcesOf, EwaldSumsMatchTheReferenceToTheirTolerance) {
  Sample sample = solution(skewed_box, ewald);
  expect_reference(sample);
  sample.interactions.ewald_tolerance = 2e-5;
  sample.distributed_mesh = true;
  expect_reference(sample);
}

// As in the test above, the least mesh is finer than the tolerance asks, which makes up for the sample's disorder.
// In the last cell, most atoms lie outside their patch's piece of the mesh on the GPU.
TEST_P(ForcesOf, AHalvedMeshMatchesTheReferenceToItsTolerance) {
  for (const Cell& cell : {Cell{2.9, 0.9, 2.4, -0.8, 0.6, 2.3}, box(3.7, 2.5, 2.5), box(2, 2, 2)}) {
    Sample sample = solution(cell, ewald);
    sample.interactions.cutoff = 0.9;
    sample.interactions.halved_mesh = true;
    sample.distributed_mesh = cell.bx != 0;
    expect_reference(sample);
  }
}

TEST_P(ForcesOf, DirectSumsMatchTheReference) {
  Sample sample = solution(small_box, direct);
  sample.cell = box(7, 6, 6);
  sample.interactions.lj_modifier = LjModifier::shift;  // which has no meaning without a cutoff
  expect_reference(sample);
}

TEST_P(ForcesOf, CellsOfTwiceTheCutoffMatchTheReference) {
  for (const Cell& cell : {box(2, 2, 2), Cell{2, 0, 2, 1, 1, 2}, Cell{2, -1, 2, 1, -0.5, 2}}) {
    for (const Electrostatics electrostatics : {reaction_field, ewald}) {
      SCOPED_TRACE(::testing::Message() << "bx " << cell.bx << ", cx " << cell.cx << ", ewald "
                                        << (electrostatics == ewald));
      Sample sample = solution(cell, electrostatics);
      sample.interactions.cutoff = 1;
      expect_reference(sample);
    }
  }
}

TEST_P(ForcesOf, HundredsOfLennardJonesTypesMatchTheReference) {
  Sample sample = solution(box(3.4, 2.4, 2.4), reaction_field);
  sample.diversify_lj(400);
  ASSERT_GT(compile_model(sample.system, {}).lj_types, 400);
  expect_reference(sample);
}

TEST_P(ForcesOf, StretchedExclusionsMatchTheReference) {
  for (const int treatment : {0, 1, 2}) {
    SCOPED_TRACE(treatment);
    Sample sample(box(3.4, 2.6, 2.6), treatment == 2 ? ewald : reaction_field);
    sample.interactions.rf_excluded_pairs = treatment == 1;
    sample.interactions.ewald_tolerance = 1e-4;
    sample.interactions.lj_modifier = LjModifier::force_switch;
    sample.list_buffer = 0.3;
    const PatchGrid places{{3, 2, 2}};
    for (int k = 0; k < places.count(); ++k) {
      const Double3 centre = to_nm(sample.cell, places.centre(places.coordinates(k))) + Double3{0.5, 0.6, 0.6};
      const Double3 half = (0.21 + 0.025 * k) * sample.dice.direction();  // from 0.6 to 1.4 cutoffs apart
      const int first = sample.add_atom(centre + half, 12, 0.7, Sample::carbon);
      sample.system.exclusions.push_back({first, sample.add_atom(centre - half, 12, -0.7, Sample::carbon)});
    }
    sample.fill_with_water();
    expect_reference(sample);
  }
}

TEST_P(ForcesOf, OverlappingAtomsSurvive) {
  for (const Electrostatics electrostatics : {reaction_field, direct}) {
    Sample sample(box(2.3, 2.3, 1.7), electrostatics);
    // Forces from 2e4 to 1e10 kJ/mol/nm, across the faces of patches.
    for (int k = 0; k < 4; ++k) {
      const Double3 centre = sample.cell({0.5 * (k % 2), k < 2 ? 0 : 0.5, 0.3});
      const Double3 half = (0.04 + 0.022 * k) * sample.dice.direction();
      sample.add_atom(centre + half, 12, 0.3, Sample::carbon);
      sample.add_atom(centre - half, 12, -0.3, Sample::carbon);
    }
    sample.fill_with_water();
    if (electrostatics == direct) sample.cell = box(6.9, 6.9, 6.9);
    expect_reference(sample);
  }
}

TEST_P(ForcesOf, RockSaltGiveMadelungsConstant) {
  constexpr double spacing = 0.3, madelung = 1.747564594633;
  const PatchGrid ions{{8, 6, 6}};
  Sample sample(box(8 * spacing, 6 * spacing, 6 * spacing), ewald);
  sample.interactions.cutoff = 0.88;
  sample.interactions.ewald_tolerance = 1e-5;
  for (int k = 0; k < ions.count(); ++k) {
    const Int3 at = ions.coordinates(k);
    sample.add_atom(spacing * vec_cast<double>(at), 30, (at.x + at.y + at.z) % 2 == 0 ? 1 : -1, Sample::no_lj);
  }
  const Evaluation found = Trial(sample, GetParam())->evaluate(Wanted::energies);
  const double unit = -units::coulomb / spacing * ions.count() / 2;
  EXPECT_NEAR(found.potential() / unit, madelung, 2e-5);
  EXPECT_NEAR(found.virial.trace() / unit, madelung, 2e-4);
}

TEST_P(ForcesOf, ReplicasRepeatThoseOfOneCopy) {
  Sample sample = solution(skewed_box, reaction_field);
  keep_pairs_off_cutoff(sample);
  const Trial one(sample, GetParam());
  sample.copies = 3;
  sample.cell.ax *= 3;
  const Trial three(sample, GetParam());
  const Evaluation single = one->evaluate(Wanted::energies), triple = three->evaluate(Wanted::energies);
  for (int index = 0; index < term::count; ++index) {
    EXPECT_NEAR(triple.energy[index] / 3, single.energy[index], 0.01) << term::names[index];
  }
  const std::vector<Double3> forces = one.forces();
  std::vector<Double3> errors = three.forces();
  for (std::size_t atom = 0; atom < errors.size(); ++atom) errors[atom] -= forces[atom % forces.size()];
  EXPECT_LT(rms(errors), rounding * rms(forces));
}

/// A smooth energy, as a function of the positions of the real atoms and of the cell.
class Derivatives : public BackendTest {
 protected:
  static Sample smooth() {
    Sample sample = solution(skewed_box, ewald);
    sample.interactions.lj_modifier = LjModifier::potential_switch;
    return sample;
  }
  static double energy(Trial& trial, const Sample& sample) {
    trial.load(state_of(sample));
    trial->place_sites();
    return trial->evaluate(Wanted::energies).potential();
  }
};

TEST_P(Derivatives, OfTheEnergyByPositionAreTheForces) {
  Sample sample = smooth();
  Trial trial(sample, GetParam());
  const std::vector<Double3> forces = trial.forces();
  for (const int moved_atoms : {20, sample.atoms()}) {  // about a chain, and everything
    Sample before = sample, after = sample;
    double work = 0, squares = 0;
    for (int atom = 0; atom < moved_atoms; ++atom) {
      const Double3 step = sample.dice.in_cube(2e-4);
      before.positions[atom] -= step;
      after.positions[atom] += step;
      work += 2 * dot(forces[atom], step);
      squares += norm2(forces[atom]) * norm2(step);
    }
    EXPECT_NEAR(energy(trial, before) - energy(trial, after), work, 5e-3 * std::sqrt(squares));
  }
}

TEST_P(Derivatives, OfTheEnergyByStrainAreTheVirial) {
  const Sample sample = smooth();
  Trial trial(sample, GetParam());
  const Symmetric<double> virial = trial->evaluate(Wanted::virial).virial;
  for (int row = 0; row < 3; ++row) {
    for (int column = row; column < 3; ++column) {
      const auto strained = [&](double strain) {
        std::array edges{sample.cell({1, 0, 0}), sample.cell({0, 1, 0}), sample.cell({0, 0, 1})};
        for (Double3& edge : edges) edge[row] += strain * edge[column];
        trial.cell = {edges[0].x, edges[1].x, edges[1].y, edges[2].x, edges[2].y, edges[2].z};
        return energy(trial, sample);
      };
      // Energies are good to about 0.01 kJ/mol.
      EXPECT_NEAR((strained(-1e-3) - strained(1e-3)) / 2e-3, virial(row, column), 10) << row << column;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, ForcesOf, both_back_ends(), ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, Derivatives, both_back_ends(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace tessera::test
