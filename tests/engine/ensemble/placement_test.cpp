#include "src/engine/ensemble/placement.hpp"

#include <gtest/gtest.h>

namespace tessera {
namespace {

void expect_even_cover(const Placement& placement) {
  const int teams = placement.teams();
  EXPECT_EQ(placement.first_rank(0) + placement.first_replica(0), 0);
  EXPECT_EQ(placement.first_rank(teams), placement.ranks);
  EXPECT_EQ(placement.first_replica(teams), placement.replicas);
  for (int team = 0; team < teams; ++team) {
    const int rank = placement.first_rank(team), ranks = placement.first_rank(team + 1) - rank;
    const int replica = placement.first_replica(team), replicas = placement.first_replica(team + 1) - replica;
    EXPECT_EQ(std::min(ranks, replicas), 1);
    EXPECT_LT(std::abs(ranks * teams - placement.ranks), teams);
    EXPECT_LT(std::abs(replicas * teams - placement.replicas), teams);
    for (int k = 0; k < ranks; ++k) EXPECT_EQ(placement.team_of_rank(rank + k), team);
    for (int k = 0; k < replicas; ++k) EXPECT_EQ(placement.home_of(replica + k), rank);
  }
}

TEST(Placement, TeamsShareRanksAndReplicasEvenly) {
  for (int replicas = 1; replicas <= 20; ++replicas) {
    for (int ranks = 1; ranks <= 20; ++ranks) expect_even_cover({replicas, ranks});
  }
}

}  // namespace
}  // namespace tessera
