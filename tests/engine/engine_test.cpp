#include "core/bonded/forms/bond.hpp"
#include "core/bonded/forms/morse_bond.hpp"
#include "core/bonded/forms/urey_bradley.hpp"
#include "src/engine/setup/boundaries.hpp"
#include "src/engine/checkpoint/fingerprint.hpp"
#include "src/engine/output/output_thread.hpp"
#include "src/engine/setup/whole_molecules.hpp"
#include "tests/formats/support.hpp"

namespace tessera {
namespace {

constexpr Boundaries slab{{true, true, false}}, open{{false, false, false}};

TEST(Enclosure, GrowsOnlyOpenEdgesThatAreTooShort) {
  const Enclosure enclosure{.every_pair = false, .list_radius = 1, .least_patch = 1.2, .spread = 0.5};
  const Cell cell = enclosure.enclosing(slab, {3, 1, 3, 0, 0, 0}, {50, 50, 4});
  EXPECT_EQ(cell, (Cell{3, 1, 3, 0, 0, 1.25 * 5.5}));
  EXPECT_EQ(enclosure.enclosing(slab, cell, {50, 50, 5}), cell);
  EXPECT_GT(enclosure.enclosing(slab, cell, {50, 50, 5.5}).cz, cell.cz);
}

TEST(Enclosure, MakesEveryPairANearestImageAndHoldsTwoPatches) {
  const Enclosure enclosure{.every_pair = true, .list_radius = 1, .least_patch = 1.5, .spread = 0.1};
  const Cell cell = enclosure.enclosing(open, {}, {10, 0, 0});
  EXPECT_GT(cell.ax, 2 * 10.1);
  EXPECT_GE(cell.by, 2 * 1.5);
}

TEST(Boundaries, PeriodicEdgesMustBePerpendicularToOpenAxes) {
  const Cell skewed{3, 1, 3, 1, 1, 3};
  EXPECT_EQ(slab.with_open_edges(skewed, {0, 0, 9}), (Cell{3, 1, 3, 0, 0, 9}));
  EXPECT_THROW((Boundaries{{false, true, true}}.with_open_edges(skewed, {9, 0, 0})), InputError);
}

TEST(WholeMolecules, CentresReturnToTheCellAlongPeriodicAxesOnly) {
  Problem problem{.physics = {.boundaries = slab}};
  problem.model.species_of_atom = {0, 0};
  problem.model.molecule_of_atom = {0, 0};
  problem.model.molecules = 1;
  const Cell cell{4, 2, 4, 0, 0, 4};
  std::vector<AtomState> two_copies;
  for (const Double3& at : {Double3{-8.25, 0.5, 9}, Double3{-7, 0.5, 9}, Double3{1, -1, -1}, Double3{1, -2, -1}}) {
    two_copies.push_back({.position = to_counts(cell, at)});
  }
  EXPECT_THAT(whole_molecule_positions(problem, cell, two_copies),
              testing::ElementsAre(Float3{-0.25F, 0.5F, 9}, Float3{1, 0.5F, 9}, Float3{3, 3, -1}, Float3{3, 2, -1}));
}

TEST(Fingerprint, FollowsPhysicsAndNotNames) {
  System system{.atoms = {{.name = "C", .mass = 12}, {.name = "O", .mass = 16}}};
  system.terms.of<Bond>() = {{{0, 1}, 1e5, 0.12}};
  system.terms.of<MorseBond>() = {{{0, 1}, 0.12, 400, 20}};
  const auto changes = [&](const std::function<void(System&)>& edit) {
    System edited = system;
    edit(edited);
    return fingerprint(edited) != fingerprint(system);
  };
  EXPECT_FALSE(changes([](System& s) { s.atoms[0].name = "CA"; }));
  EXPECT_TRUE(changes([](System& s) { s.atoms[1].charge = 1e-4; }));
  EXPECT_TRUE(changes([](System& s) { s.terms.of<Bond>()[0].length = 0.12001; }));
  EXPECT_TRUE(changes([](System& s) { s.terms.of<MorseBond>()[0].beta = 21; }));
  EXPECT_TRUE(changes([](System& s) { s.terms.of<Bond>().swap(s.terms.of<UreyBradley>()); }));
}

TEST(OutputThread, KeepsOrderAndWritesNothingAfterAFailure) {
  std::vector<int> done;
  OutputThread thread;
  for (int job = 0; job < 20; ++job) {
    thread.post([&done, job] {
      if (job == 4) throw OutputError("full");
      done.push_back(job);
    });
  }
  EXPECT_THROW(thread.drain(), OutputError);
  EXPECT_TRUE(thread.has_failed());
  EXPECT_THAT(done, testing::ElementsAre(0, 1, 2, 3));
}

}  // namespace
}  // namespace tessera
