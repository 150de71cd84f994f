// Pairs that a list misses bias the pressure. Comparing the mean pressures of two runs would take microseconds to
// resolve 1 bar, so this sums the virial of the missed pairs themselves, on the configurations of one run.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/units.hpp"
#include "src/cli/arguments.hpp"
#include "src/cli/groups/groups.hpp"
#include "src/cli/job.hpp"
#include "src/engine/simulation.hpp"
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
      : job{world, log, parse_arguments(option_groups(), words + Words{"--threads", "1"}).options, Clock::now()} {
    simulation.load(*input.start);
    simulation.prepare_dynamics();
  }

  World world;
  Log log{false};
  Job job;
  LoadedInput input = load_input(job);
  Machine machine{world, choose_machine(job.options), log};
  Simulation simulation{machine, input.problem};
};

/// The greatest error of the mean pressure along an axis, in bar, over lists of all ages.
double missed_pressure(const Words& system, const Words& lists = {}) {
  constexpr int stride = 3, samples = 34;
  Started run(system + lists),
      complete(system + Words{"--list-radius", "1.1", "--rebuild-interval", "1", "--migration-interval", "1"});
  const Geometry& geometry = complete.simulation.geometry();
  EXPECT_EQ(run.simulation.geometry().layout.outer_radius > 0, lists.empty());
  Double3 missed{};
  for (int step = stride; step <= samples * stride; step += stride) {
    run.simulation.advance_to(step);
    std::vector<AtomState> atoms = run.simulation.backend().gather_atoms();
    for (AtomState& atom : atoms) atom.drift = atom.list_drift = {};
    complete.simulation.backend().load(
        step, geometry.layout, geometry.cell, geometry.cell,
        [&](int /*copy*/, std::span<AtomState> out) { std::ranges::copy(atoms, out.begin()); });
    const Evaluation all = complete.simulation.evaluate(Wanted::virial),
                     listed = run.simulation.evaluate(Wanted::virial);
    for (int axis = 0; axis < 3; ++axis) missed[axis] += all.virial(axis, axis) - listed.virial(axis, axis);
  }
  const double bar = std::max({std::abs(missed.x), std::abs(missed.y), std::abs(missed.z)}) /
                     (samples * geometry.cell.volume() * units::bar);
  testing::Test::RecordProperty("bar", std::to_string(bar));
  return bar;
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

}  // namespace
}  // namespace tessera
