// The patch grid and its division among ranks.
#include "decomposition/ownership.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "core/error.hpp"

namespace tessera::test {
namespace {

using Work = std::vector<std::int64_t>;

/// Work in proportion to the part of each patch that lies in a sphere, whose centre and radius are in patches.
Work droplet(const PatchGrid& grid, const Double3& centre, double radius) {
  constexpr PatchGrid probes{{4, 4, 4}};
  Work work(grid.count(), 1);
  for (int patch = 0; patch < grid.count(); ++patch) {
    for (int probe = 0; probe < probes.count(); ++probe) {
      const Double3 at = vec_cast<double>(grid.coordinates(patch)) + 0.25 * vec_cast<double>(probes.coordinates(probe));
      if (norm(at - centre) < radius) work[patch] += 100;
    }
  }
  return work;
}

double imbalance(const PatchGrid& grid, const Work& work, int ranks) {
  const auto busiest = static_cast<double>(greatest_load(assign_patches(grid, work, ranks), work, ranks));
  return busiest * ranks / std::accumulate(work.begin(), work.end(), 0.0) - 1;
}

TEST(Ownership, EvensOutDropletsOfFewPatches) {
  const PatchGrid grid{{7, 7, 7}};
  std::mt19937 dice(5);
  const auto share = [&] { return 0x1p-32 * static_cast<double>(dice()); };
  for (int trial = 0; trial < 30; ++trial) {
    const Work work = droplet(grid, {3 + share(), 3 + share(), 3 + share()}, 1.6 + share());
    for (const int ranks : {2, 3, 4, 7, 8}) {
      EXPECT_LT(imbalance(grid, work, ranks), 0.15) << "trial " << trial << " on " << ranks << " ranks";
    }
  }
}

TEST(Ownership, GivesCompactRegions) {
  const PatchGrid grid{{16, 16, 16}};
  const std::vector<std::int32_t> owner = assign_patches(grid, Work(grid.count(), 1), 8);
  for (int rank = 0; rank < 8; ++rank) {
    const Partition partition(grid, owner, rank, 8);
    EXPECT_EQ(partition.owned, 8 * 8 * 8);
    EXPECT_EQ(partition.interior, 7 * 6 * 6);
  }
}

TEST(Ownership, GivesNodesSlabsUnlessTheyWouldBeThin) {
  const PatchGrid grid{{9, 12, 24}};
  const Work work(grid.count(), 1);
  const std::vector<std::int32_t> owner = assign_patches(grid, work, 12, 4);
  for (int patch = 0; patch < grid.count(); ++patch) EXPECT_EQ(owner[patch] / 4, grid.coordinates(patch).x / 3);
  EXPECT_EQ(greatest_load(owner, work, 12), grid.count() / 12);
  EXPECT_EQ(assign_patches(grid, work, 12, 3), assign_patches(grid, work, 12));
}

TEST(Ownership, LeavesSpareRanksIdle) {
  const Work work(4, 1);
  EXPECT_EQ(greatest_load(assign_patches({{2, 1, 2}}, work, 7), work, 7), 1);
}

TEST(DownstreamPatch, IsTheLowestOnEachAxisAcrossTheBoundary) {
  const PatchGrid grid{{5, 3, 4}};
  const Int3 a{4, 0, 2}, b{0, 2, 1};
  for (const auto& [first, second] : {std::pair(a, b), std::pair(b, a)}) {
    DownstreamPatch downstream(grid, first);
    downstream.add(second);
    EXPECT_EQ(downstream.index(), grid.index({4, 2, 1}));
  }
}

TEST(PatchGrid, IsAsFineAsTheHeightsAndTheAtomsAllow) {
  EXPECT_EQ(choose_patch_grid({6.1, 0, 2.5, 0, 0, 1.3}, 1.2, 2000).size, (Int3{5, 2, 1}));
  EXPECT_EQ(choose_patch_grid({5, 2.5, 5, 0, 0, 5}, 1.2, 2000).size, (Int3{3, 4, 4}));
  EXPECT_LE(choose_patch_grid({500, 0, 500, 0, 0, 500}, 1.2, 100).count(), 512);
  EXPECT_THROW(choose_patch_grid({6, 0, 6, 0, 0, 1.1}, 1.2, 2000), InputError);
}

}  // namespace
}  // namespace tessera::test
