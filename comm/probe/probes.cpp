#include "comm/probe/probes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <tuple>
#include <utility>

#include "comm/environment.hpp"
#include "comm/node/peer_sum.hpp"
#include "comm/probe/pattern_check.hpp"
#include "comm/probe/supervised_network.hpp"
#include "comm/routed_channel.hpp"

namespace tessera::comm {
namespace {

constexpr std::int64_t message_words = 4099;  // several pages, and no whole number of cache lines

/// Each connection takes time and device memory, so a large job tries only the ranks at distances of 1, 2, 4 and so on.
std::vector<int> network_partners(const World& world, const Node& node) {
  constexpr int most_for_all_pairs = 16;
  std::vector<int> partners;
  for (int rank = 0; rank < world.size(); ++rank) {
    if (rank == node.rank || std::ranges::binary_search(node.peers, rank)) continue;
    const auto distance = static_cast<unsigned>(std::abs(rank - node.rank));
    if (world.size() <= most_for_all_pairs || std::has_single_bit(distance)) partners.push_back(rank);
  }
  return partners;
}

std::string find_mailbox_fault(const World& world, const Node& node, Space& space, bool with_atomics,
                               std::chrono::milliseconds limit) {
  PatternCheck check(world, space, [&]() -> std::string {
    wait_for(space, space.own_stream());
    const std::optional<int> late = space.take_late_rank();
    if (!late) return {};
    return fmt::format("saw no signal from rank {} within {:g} s (TESSERA_PROBE_TIMEOUT)", *late,
                       std::chrono::duration<double>(limit).count());
  });
  Traffic uncounted;
  RoutedChannel channel(node, space, nullptr, uncounted);
  check.test_channel(channel, node.peers, message_words);
  if (check.fault().empty() && std::ssize(node.peers) + 1 == world.size()) {
    PeerSum sum(node, space, uncounted);
    world.barrier();
    check.test_sum(std::ref(sum));
  }
  if (with_atomics && check.fault().empty()) {
    NodeWindow window(node, space);
    check.test_atomics(window, node);
  }
  return check.fault();
}

std::string find_network_fault(const World& world, const Node& node, Space& space, SupervisedNetwork& network) {
  const auto wait = [&] { return network.wait_on_trial(space.own_stream()); };
  world.barrier();
  network.connect();
  if (std::string fault = gather_faults(world, wait()); !fault.empty()) {
    network.abandon();
    return fault;
  }
  const Node alone{node.rank};
  Traffic uncounted;
  auto check = std::make_unique<PatternCheck>(world, space, wait);
  auto channel = std::make_unique<RoutedChannel>(alone, space, network.make_exchange(), uncounted);
  check->test_channel(*channel, network_partners(world, node), message_words);
  check->test_sum([&](std::span<std::int32_t> values, Stream stream) { network.sum(values, stream); });
  std::string fault = check->fault();
  // This comes before the buffers are freed, since freeing waits for the library's kernels.
  if (!fault.empty()) network.abandon();
  if (network.has_stuck_call()) {
    std::ignore = check.release();
    std::ignore = channel.release();
  }
  return fault;  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): see `has_stuck_call`
}

}  // namespace

std::chrono::milliseconds probe_limit(const World& world) {
  constexpr int default_seconds = 5;
  return std::chrono::seconds(integer_variable(world, "TESSERA_PROBE_TIMEOUT", 1).value_or(default_seconds));
}

void probe_mailboxes(const World& world, const Node& node, Space& space, bool with_atomics,
                     std::chrono::milliseconds limit) {
  space.set_trial_limit(limit);
  const std::string fault = find_mailbox_fault(world, node, space, with_atomics, limit);
  space.set_trial_limit(std::nullopt);
  if (!fault.empty()) throw Unavailable(fault);
}

std::unique_ptr<Network> probe_network(const World& world, const Node& node, Space& space,
                                       std::unique_ptr<Network> library, std::chrono::milliseconds limit) {
  // Even when all is well, NCCL takes seconds to load its kernels, explore the machine and connect.
  constexpr int slowness = 6;
  auto network = std::make_unique<SupervisedNetwork>(std::move(library), space, slowness * limit);
  if (const std::string fault = find_network_fault(world, node, space, *network); !fault.empty()) {
    throw Unavailable(fault);
  }
  network->accept();
  return network;
}

}  // namespace tessera::comm
