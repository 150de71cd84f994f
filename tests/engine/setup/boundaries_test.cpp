#include "src/engine/setup/boundaries.hpp"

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

}  // namespace
}  // namespace tessera
