// Tests a transport between all pairs of ranks, and times its links.
#pragma once

#include <optional>
#include <string>

#include "comm/transport.hpp"

namespace tessera {

/// Every rank sends to one other at the same time, and the slowest counts.
struct LinkSpeed {
  double latency;    // seconds for a round of a channel with a short message
  double bandwidth;  // bytes a second that one rank packs and sends in a long message
};

/// Seconds of the slowest rank's host, while all ranks do the same.
struct HostCosts {
  double launch;      // to enqueue a short kernel
  double wait;        // from then until it knows that the kernel has ended
  double collective;  // for a sum of one number over all ranks
};

struct LinkReport {
  std::string fault;                                     // empty if every word arrived; otherwise there are no speeds
  std::optional<LinkSpeed> within_nodes, between_nodes;  // absent if no two ranks are placed so
  std::optional<HostCosts> host;                         // absent on one rank
};

/// Collective, with the same result on all ranks. `memory` is the transport's.
LinkReport examine_links(const World& world, Transport& transport, Memory memory);

/// Collective.
int count_nodes(const World& world);

}  // namespace tessera
