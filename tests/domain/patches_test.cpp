// Migration and load balance through whole back ends. One lost, doubled or stale item changes the bits.
#include <algorithm>
#include <numeric>

#include "decomposition/patch_grid.hpp"
#include "tests/domain/trial.hpp"

namespace tessera::test {
namespace {

using enum Electrostatics;

/// Counts the atoms of each patch by the mean positions that their groups had at the rebuild.
void expect_patch_counts(const Trial& trial, const State& atoms) {
  const PatchGrid grid{trial.layout.patches};
  const Model& model = trial.model;
  std::vector<int> counts(grid.count());
  for (std::size_t group = 0; group + 1 < model.group_first.size(); ++group) {
    const int size = model.group_first[group + 1] - model.group_first[group];
    Long3 sum{};
    for (const int atom : std::span(model.group_atoms).subspan(model.group_first[group], size)) {
      sum += atoms[atom].position - vec_cast<std::int64_t>(atoms[atom].drift);
    }
    counts[grid.index(grid.containing(wrapped({sum.x / size, sum.y / size, sum.z / size})))] += size;
  }
  const PatchCounts found = trial->patch_counts();
  EXPECT_EQ(found.total, model.atoms());
  EXPECT_EQ(found.least, std::ranges::min(counts));
  EXPECT_EQ(found.most, std::ranges::max(counts));
}

class Rebuilds : public BackendTest {
 protected:
  /// After each interval, compares with a lone rank that has just loaded the same state. Ownership changes on the way.
  static void follow(Trial& trial, const Sample& sample, int intervals) {
    Trial fresh(sample, lone_variant(), alone());
    for (int interval = 0; interval < intervals; ++interval) {
      if (interval % 2 == 1) trial->rebalance();
      trial.run(sample.rebuild_interval);
      const State atoms = trial.state();
      expect_patch_counts(trial, atoms);
      fresh.load(atoms);
      EXPECT_TRUE(same_forces(trial, fresh)) << "after " << trial.step << " steps";
    }
    EXPECT_FALSE(trial->fault());
  }
};

class Transports : public Rebuilds {
 protected:
  void SetUp() override {
    Rebuilds::SetUp();
    if (test_world().size() == 1 && GetParam().kind != TransportKind::p2p) GTEST_SKIP();
  }
};

TEST_P(Transports, CarryAtomsAndTuplesOfEveryKind) {
  Sample sample = solution(box(3.4, 2.3, 1.7), reaction_field, false);
  sample.rebuild_interval = 4;
  sample.add_velocity({70, -45, 30});
  Trial trial(sample, GetParam());
  ASSERT_EQ(trial.layout.patches, (Int3{3, 2, 1}));
  follow(trial, sample, 6);
  const MigrationCounts moved = trial->migrated();
  const bool shared = test_world().size() > 1;
  EXPECT_EQ(moved.atoms > 0, shared);
  for (const auto* kind : {"bond", "angle", "dihedral", "improper", "exclusion", "modified_exclusion", "cross_term"}) {
    EXPECT_EQ(moved.tuples.at(kind) > 0, shared) << kind;
  }
}

TEST_P(Transports, GiveALoneRanksTrajectoryWithADistributedMesh) {
  Sample sample(box(2.3, 2.3, 4.6), ewald);
  sample.distributed_mesh = true;
  sample.integration.friction = 5;
  sample.add_chain({1.15, 1.15, 0});
  sample.fill_with_water([](const Double3& at) { return at.z < 1.5; });
  Trial trial(sample, GetParam()), lone(sample, lone_variant(), alone());
  for (Trial* each : {&trial, &lone}) {
    each->warm(300);
    (*each)->rebalance();
    each->run(12);
  }
  EXPECT_FALSE(trial->fault());
  EXPECT_TRUE(same_state(trial.state(), lone.state()));
  EXPECT_TRUE(same_forces(trial, lone));
}

TEST_P(Transports, PruneListsAsALoneRankDoesAfterLoading) {
  Sample sample = solution(box(3.4, 2.3, 1.7), reaction_field, false);
  sample.rebuild_interval = 2;
  sample.outer_buffer = 0.25;
  sample.add_velocity({20, -15, 10});
  Trial trial(sample, GetParam());
  trial.warm(300);
  follow(trial, sample, 7);
}

TEST_P(Rebuilds, PrunedListsHoldThePairsOfAFreshSearch) {
  for (const Cell& cell : {box(3.4, 2.3, 2.3), box(1.8, 1.8, 1.8), Cell{2.4, 0.4, 2.3, -0.3, 0.2, 2.3}}) {
    Sample sample = solution(cell, reaction_field, false);
    sample.list_buffer = 0.06;
    Trial searched(sample, lone_variant(), alone());
    sample.outer_buffer = 0.25;
    Trial pruned(sample, GetParam());
    pruned.warm(300);
    pruned.run(4 * sample.rebuild_interval + 2);
    State atoms = pruned.state();
    for (AtomState& atom : atoms) atom.drift = atom.list_drift = {};
    searched.load(atoms);
    const std::vector<Double3> expected = searched.forces(), found = pruned.forces();
    for (std::size_t atom = 0; atom < found.size(); ++atom) {
      ASSERT_LT(norm(found[atom] - expected[atom]), 0.02 + 2e-5 * norm(expected[atom])) << "atom " << atom;
    }
  }
}

TEST_P(Rebuilds, PrunedListsGrowAsAGasContracts) {
  Sample sample(box(4, 4, 4));
  const PatchGrid lattice{{11, 11, 11}};
  sample.list_buffer = 0.05;
  sample.outer_buffer = 0.6;
  for (int k = 0; k < lattice.count(); ++k) {
    const Double3 offset = 0.3 * vec_cast<double>(lattice.coordinates(k) - Int3{5, 5, 5}) + sample.dice.in_cube(0.05);
    sample.add_atom(Double3{2, 2, 2} + offset, 40, k % 2 == 0 ? 0.05 : -0.05, Sample::no_lj);
    sample.velocities.back() = -14.0 * offset;
  }
  Trial trial(sample, GetParam()), reloaded(sample, lone_variant(), alone());
  trial.run(32);
  while (reloaded.step < trial.step) {
    reloaded.run(4);
    reloaded.load(reloaded.state());
  }
  EXPECT_TRUE(same_state(trial.state(), reloaded.state()));
  EXPECT_TRUE(same_forces(trial, reloaded));
}

TEST_P(Rebuilds, KeepEverythingInThousandsOfMostlyEmptyPatches) {
  Sample sample(box(15, 14, 16));
  const PatchGrid places{{4, 4, 3}};
  for (int k = 0; k < places.count(); ++k) {
    const int first = sample.add_chain(to_nm(sample.cell, places.centre(places.coordinates(k))));
    std::fill(sample.velocities.begin() + first, sample.velocities.end(), 60.0 * sample.dice.direction());
  }
  for (const System::VirtualSite& site : sample.system.sites) sample.velocities[site.atom] = {};
  Trial trial(sample, GetParam());
  ASSERT_GT(product(trial.layout.patches), 2000);
  follow(trial, sample, 4);
}

TEST_P(Rebuilds, KeepEverythingInGridsOfOneOrTwoPatchesASide) {
  for (const Cell& cell : {box(1.8, 1.8, 1.8), Cell{2.4, 0.4, 2.3, -0.3, 0.2, 2.3}}) {
    Sample sample = solution(cell, ewald, false);
    sample.add_velocity({-20, 25, 15});
    Trial trial(sample, GetParam());
    ASSERT_EQ(product(trial.layout.patches), cell.bx == 0 ? 1 : 8);
    follow(trial, sample, 3);
  }
}

TEST_P(Rebuilds, GrowListsAndBuffersAsAGasContracts) {
  Sample sample(box(7, 7, 7));
  const PatchGrid lattice{{13, 13, 13}};
  sample.list_buffer = 0.29;
  for (int k = 0; k < lattice.count(); ++k) {
    const Double3 offset = 0.5 * vec_cast<double>(lattice.coordinates(k) - Int3{6, 6, 6}) + sample.dice.in_cube(0.1);
    sample.add_atom(Double3{3.5, 3.5, 3.5} + offset, 40, k % 2 == 0 ? 0.05 : -0.05, Sample::no_lj);
    sample.velocities.back() = -33.0 * offset;  // to a sixth of the size in 25 steps
  }
  Trial trial(sample, GetParam()), reloaded(sample, lone_variant(), alone());
  trial.run(25);
  while (reloaded.step < trial.step) {
    reloaded.run(sample.rebuild_interval);
    reloaded.load(reloaded.state());
  }
  EXPECT_FALSE(trial->fault());
  EXPECT_GT(trial->patch_counts().most, 1024);
  EXPECT_TRUE(same_state(trial.state(), reloaded.state()));
  EXPECT_TRUE(same_forces(trial, reloaded));
}

class Balance : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (test_world().size() != 4 && test_world().size() != 7) GTEST_SKIP();
  }
  static void expect_even_work(const Cell& cell, const std::function<bool(const Double3&)>& inside) {
    Sample sample(cell);
    sample.interactions.cutoff = 0.9;
    sample.rebuild_interval = 1;
    sample.fill_with_water(inside, 0.31);
    Trial trial(sample, GetParam());
    trial->rebalance();
    trial.run(1);
    trial->start_profile();
    const std::vector<double> work = test_world().all_gather(trial->stop_profile().work);
    const double mean = std::accumulate(work.begin(), work.end(), 0.0) / test_world().size();
    EXPECT_LT(std::ranges::max(work), 1.15 * mean);
    EXPECT_GT(std::ranges::min(work), 0.85 * mean);
  }
};

TEST_P(Balance, EvensOutASlab) {
  expect_even_work(box(4, 4, 12), [](const Double3& at) { return at.z > 4 && at.z < 8; });
}

TEST_P(Balance, EvensOutADroplet) {
  expect_even_work(box(9, 9, 9), [](const Double3& at) { return norm(at - Double3{3.4, 4, 5}) < 2.2; });
}

INSTANTIATE_TEST_SUITE_P(, Transports, ::testing::ValuesIn(transport_test::variants()),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, Rebuilds, both_back_ends(), ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, Balance, both_back_ends(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace tessera::test
