// A node is a set of ranks on one host that map each other's memory. Its other ranks are a rank's peers.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "comm/memory/space.hpp"
#include "comm/mpi/requests.hpp"
#include "comm/operation_log.hpp"
#include "comm/world.hpp"

namespace tessera::comm {

/// A way to communicate does not work here, so the transport `auto` tries the next. Thrown on all ranks, with one text.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Collective. Throws Unavailable if any rank's `obstacle` is not empty.
void require_on_all_ranks(const World& world, const std::string& obstacle);

struct Node {
  int rank;
  std::vector<int> peers;                      // ascending, without this rank
  const Communicator* communicator = nullptr;  // the world's; needed only if there are peers

  /// Gives each peer its value and returns theirs. No rank returns before all its peers have called.
  template <class T>
  std::vector<T> exchange(const std::vector<T>& values) const {
    std::vector<T> received(peers.size());
    if (peers.empty()) return received;
    OperationLog::count(Operation::exchange);
    Requests requests(*communicator);
    for (std::size_t p = 0; p < peers.size(); ++p) {
      requests.receive(std::as_writable_bytes(std::span(&received[p], 1)), peers[p], node_tag);
      requests.send(std::as_bytes(std::span(&values[p], 1)), peers[p], node_tag);
    }
    requests.complete();
    return received;
  }
  /// Gives every peer the same value.
  template <class T>
  std::vector<T> share(const T& value) const {
    return exchange(std::vector<T>(peers.size(), value));
  }
  void barrier() const { share(char{}); }

  /// This rank's position among the peers of peers[p].
  std::size_t position_at(std::size_t p) const {
    const auto below = static_cast<std::size_t>(std::ranges::lower_bound(peers, rank) - peers.begin());
    return peers[p] < rank ? below - 1 : below;
  }
};

/// Collective, for two ranks or more. The ranks of this host, or the part of them that TESSERA_RANKS_PER_NODE says.
Node find_node(const World& world);
/// Collective. See Transport::ranks_per_node.
int regular_node_size(const World& world, const Node& node);

/// Collective. Throws Unavailable unless every rank can map its peers' memory.
void require_mappings(const World& world, const Node& node, Space& space);

/// Collective. Whether every rank's atomics work on its peers' memory.
bool has_peer_atomics(const World& world, const Node& node, const Space& space);

}  // namespace tessera::comm
