// Pairs that a list misses bias the pressure and heat the system. Comparing two runs would take microseconds to resolve
// either, so this sums the virial and the work of the missed pairs themselves, on the configurations of one run.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/numeric/units.hpp"
#include "src/engine/context/context.hpp"
#include "src/options/command_line.hpp"
#include "tests/support/paths.hpp"

namespace tessera {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// What `run` makes of its options, on a GPU if there is one.
struct Started {
  explicit Started(const Words& words)
      : context(world, log, parse_arguments(option_groups(), words + Words{"--threads", "1", "--seed", "1"}).options) {
    context.prepare_dynamics();
  }

  World world;
  Log log{false};
  Context context;
  Context::Scope scope{context};
  Simulation& simulation = context.simulation();
};

/// A run, and a second simulation that repeats its evaluations with lists that miss nothing.
struct Shadowed {
  Shadowed(const Words& system, const Words& lists)
      : run(system + lists),
        complete(system + Words{"--list-radius",
                                std::to_string(run.context.problem().physics.interactions.cutoff + 0.02),
                                "--rebuild-interval", "1", "--migration-interval", "1"}) {
    EXPECT_EQ(run.simulation.geometry().layout.outer_radius > 0, lists.empty());
  }

  /// Takes both to `step`, and returns the atoms.
  std::vector<AtomState> advance_to(int step) {
    run.simulation.advance_to(step);
    std::vector<AtomState> atoms = run.simulation.backend().gather_atoms();
    for (AtomState& atom : atoms) atom.drift = atom.list_drift = {};
    const Geometry& geometry = complete.simulation.geometry();
    complete.simulation.backend().load(
        step, geometry.layout, geometry.cell, geometry.cell,
        [&](int /*copy*/, std::span<AtomState> out) { std::ranges::copy(atoms, out.begin()); });
    return atoms;
  }

  Started run, complete;
};

/// The greatest error of the mean pressure along an axis, in bar, over lists of all ages.
double missed_pressure(const Words& system, const Words& lists = {}) {
  constexpr int stride = 3, samples = 34;
  Shadowed both(system, lists);
  Double3 missed{};
  for (int step = stride; step <= samples * stride; step += stride) {
    both.advance_to(step);
    const Evaluation all = both.complete.simulation.evaluate(Wanted::virial),
                     listed = both.run.simulation.evaluate(Wanted::virial);
    for (int axis = 0; axis < 3; ++axis) missed[axis] += all.virial(axis, axis) - listed.virial(axis, axis);
  }
  const double bar = std::max({std::abs(missed.x), std::abs(missed.y), std::abs(missed.z)}) /
                     (samples * both.run.simulation.geometry().cell.volume() * units::bar);
  testing::Test::RecordProperty("bar", std::to_string(bar));
  return bar;
}

/// The mean power of the forces' errors, in kJ/mol/ns per atom.
double missed_drift(const Words& system, int steps, const Words& lists = {}) {
  Shadowed both(system + Words{"--thermostat", "none"}, lists);
  std::vector<Double3> errors(both.run.context.problem().model.atoms());
  double power = 0;
  for (int step = 1; step <= steps; ++step) {
    const std::vector<AtomState> atoms = both.advance_to(step);
    both.complete.simulation.evaluate(Wanted::forces);
    both.run.simulation.evaluate(Wanted::forces);
    const auto all = both.complete.simulation.backend().gather_forces(),
               listed = both.run.simulation.backend().gather_forces();
    for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
      // The velocities lag by half a step, so they lie between the last forces and these.
      const Double3 error = listed[atom] - all[atom];
      power += dot(errors[atom] + error, vec_cast<double>(atoms[atom].velocity)) / 2;
      errors[atom] = error;
    }
  }
  const double drift = 1000 * power / (steps * static_cast<double>(errors.size()));
  testing::Test::RecordProperty("drift", std::to_string(drift));
  return drift;
}

Words ini(const char* file) { return {"-c", test::project_file(file).string()}; }

TEST(MissedPairs, CostUnderOneBarInThreeSiteWater) { EXPECT_LT(missed_pressure(ini("examples/peptide/run.ini")), 1); }

TEST(MissedPairs, CostUnderOneBarInFourSiteWaterAtFourFemtoseconds) {
  EXPECT_LT(
      missed_pressure(ini("tests/data/amber/ff19sb-opc/case.ini") + Words{"--dt", "4fs", "--hydrogen-mass", "3.024"}),
      1);
}

TEST(MissedPairs, CostUnderOneBarInFiveSiteWater) {
  EXPECT_LT(missed_pressure(ini("tests/data/amber/tip5p/case.ini")), 1);
}

TEST(MissedPairs, CostMoreWithoutABuffer) {
  const Words bare = {"--list-radius", "0.9", "--rebuild-interval", "50", "--migration-interval", "50"};
  EXPECT_GT(missed_pressure(ini("tests/data/amber/dipeptide/case.ini"), bare), 1);
}

TEST(MissedPairs, HeatAPeptideInWaterWithinTheAim) {
  EXPECT_LT(std::abs(missed_drift(ini("examples/peptide/run.ini"), 1000)), 2e-3);
}

TEST(MissedPairs, HeatItBeyondTheAimWithANarrowBuffer) {
  const Words narrow = {"--list-radius", "0.92", "--rebuild-interval", "10", "--migration-interval", "10"};
  EXPECT_GT(std::abs(missed_drift(ini("examples/peptide/run.ini"), 100, narrow)), 2e-3);
}

}  // namespace
}  // namespace tessera
