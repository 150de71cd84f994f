// Which ranks run which replicas.
#pragma once

#include <algorithm>
#include <cstdint>

namespace tessera {

/// The ranks form teams of consecutive ranks, and each team has consecutive replicas. Either every team is one rank, or
/// every team has one replica. Teams differ in size by at most one.
struct Placement {
  int replicas, ranks;

  int teams() const { return std::min(replicas, ranks); }
  int team_of_rank(int rank) const { return share_of(rank, ranks); }
  /// These accept `teams()`, and then give the totals.
  int first_rank(int team) const { return first_of(team, ranks); }
  int first_replica(int team) const { return first_of(team, replicas); }
  /// The first rank of the replica's team, which writes its files.
  int home_of(int replica) const { return first_rank(share_of(replica, replicas)); }

 private:
  int share_of(std::int64_t item, int items) const { return static_cast<int>(item * teams() / items); }
  int first_of(std::int64_t team, int items) const { return static_cast<int>((team * items + teams() - 1) / teams()); }
};

}  // namespace tessera
