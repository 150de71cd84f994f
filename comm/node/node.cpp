#include "comm/node/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "comm/environment.hpp"

namespace tessera::comm {
namespace {

template <class Work>
void attempt_on_all_ranks(const World& world, Work work) {
  std::string obstacle;
  try {
    work();
  } catch (const std::runtime_error& error) {
    obstacle = fmt::format("cannot share memory with its peers: {}", error.what());
  }
  require_on_all_ranks(world, obstacle);
}

}  // namespace

void require_on_all_ranks(const World& world, const std::string& obstacle) {
  const std::vector<std::string> obstacles = world.all_gather(obstacle);
  for (int rank = 0; rank < world.size(); ++rank) {
    if (!obstacles[rank].empty()) throw Unavailable(fmt::format("rank {} {}", rank, obstacles[rank]));
  }
}

Node find_node(const World& world) {
  const int most = integer_variable(world, "TESSERA_RANKS_PER_NODE", 1).value_or(world.size());
  const auto places = world.all_gather(std::array{world.host(), world.local_rank() / most});
  Node node{world.rank(), {}, &world.communicator()};
  for (int rank = 0; rank < world.size(); ++rank) {
    if (rank != node.rank && places[rank] == places[node.rank]) node.peers.push_back(rank);
  }
  return node;
}

int regular_node_size(const World& world, const Node& node) {
  const int size = static_cast<int>(node.peers.size()) + 1;
  const bool in_order = std::ranges::all_of(node.peers, [&](int peer) { return peer / size == node.rank / size; });
  const std::vector<int> sizes = world.all_gather(in_order ? size : 0);
  return std::ranges::count(sizes, size) == world.size() ? size : world.size();
}

void require_mappings(const World& world, const Node& node, Space& space) {
  SharedBlock own;
  attempt_on_all_ranks(world, [&] {
    if (!node.peers.empty()) own = space.allocate_shared(flag_bytes);
  });
  const std::vector<Handle> handles = node.share(own.handle);
  attempt_on_all_ranks(world, [&] {
    for (const Handle& handle : handles) space.map(handle).reset();
  });
}

bool has_peer_atomics(const World& world, const Node& node, const Space& space) {
  const std::vector<std::string> locations = world.all_gather(space.location());
  const bool here = std::ranges::all_of(node.peers, [&](int peer) { return space.has_atomics_on(locations[peer]); });
  return world.reduce(here ? 1 : 0, Reduction::min) == 1;
}

}  // namespace tessera::comm
