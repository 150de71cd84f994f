#include "comm/probe/links.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <numeric>
#include <vector>

#include "comm/hardware.hpp"
#include "comm/probe/pattern.hpp"
#include "comm/probe/pattern_check.hpp"

namespace tessera {
namespace {

using Ranks = std::vector<int>;
constexpr int nobody = -1;
constexpr std::int64_t word_bytes = sizeof(std::uint32_t);

/// Collective. The ranks of each node.
std::vector<Ranks> list_nodes(const World& world) {
  if (world.size() == 1) return {{0}};
  const comm::Node node = comm::find_node(world);
  const Ranks firsts = world.all_gather(node.peers.empty() ? node.rank : std::min(node.rank, node.peers.front()));
  std::map<int, Ranks> by_first;
  for (int rank = 0; rank < world.size(); ++rank) by_first[firsts[rank]].push_back(rank);
  std::vector<Ranks> nodes;
  nodes.reserve(by_first.size());
  for (const auto& [first, ranks] : by_first) nodes.push_back(ranks);
  return nodes;
}

/// For each rank, the next one of its node, or else the one at the same place in the next node.
Ranks choose_receivers(const std::vector<Ranks>& nodes, int ranks, bool between_nodes) {
  Ranks receivers(ranks, nobody);
  for (std::size_t n = 0; n < nodes.size(); ++n) {
    const Ranks &own = nodes[n], &next = nodes[(n + 1) % nodes.size()];
    for (std::size_t place = 0; place < own.size(); ++place) {
      if (!between_nodes && own.size() > 1) receivers[own[place]] = own[(place + 1) % own.size()];
      if (between_nodes && nodes.size() > 1 && place < next.size()) receivers[own[place]] = next[place];
    }
  }
  return receivers;
}

class LinkTimer {
 public:
  LinkTimer(const World& world, Transport& transport, comm::Space& space, Channel& channel)
      : world_(world), transport_(transport), space_(space), channel_(channel) {}

  std::optional<LinkSpeed> measure(const Ranks& receivers) {
    constexpr std::int64_t short_bytes = 64, long_bytes = std::int64_t{16} << 20;
    if (std::ranges::count(receivers, nobody) == world_.size()) return std::nullopt;
    // Under p2p it is packing that moves the bytes, so the bandwidth has to include it.
    return LinkSpeed{.latency = time_round(receivers, short_bytes, false),
                     .bandwidth = static_cast<double>(long_bytes) / time_round(receivers, long_bytes, true)};
  }

  std::optional<HostCosts> measure_host() {
    if (world_.size() == 1) return std::nullopt;
    constexpr std::int64_t words = 16;
    std::vector<std::int64_t> to_self(world_.size());
    to_self[world_.rank()] = words * word_bytes;
    channel_.plan(to_self, to_self);
    const comm::Pattern pack{.kind = comm::Pattern::Kind::write,
                             .count = words,
                             .round = 0,
                             .to = world_.rank(),
                             .outboxes = channel_.outboxes()};
    const auto launch = [&] { space_.run(pack, space_.own_stream()); };
    const auto launch_and_wait = [&] {
      launch();
      transport_.wait(space_.own_stream());
    };
    const double launched = time_call(launch);
    return HostCosts{.launch = launched,
                     .wait = std::max(time_call(launch_and_wait) - launched, 0.0),
                     .collective = time_call([&] { world_.reduce(1, Reduction::sum); })};
  }

 private:
  /// The median of a few batches, each of which is too short to fill a device's queue.
  double time_call(const std::function<void()>& call) {
    constexpr int calls = 40;
    std::array<std::int64_t, 5> batches{};
    for (std::int64_t& taken : batches) {
      world_.barrier();
      const auto begin = std::chrono::steady_clock::now();
      for (int n = 0; n < calls; ++n) call();
      taken = std::chrono::nanoseconds(std::chrono::steady_clock::now() - begin).count();
      transport_.wait(space_.own_stream());
    }
    world_.reduce(batches, Reduction::max);
    std::ranges::sort(batches);
    return 1e-9 * static_cast<double>(batches[batches.size() / 2]) / calls;
  }

  double time_round(const Ranks& receivers, std::int64_t bytes, bool packs) {
    const int receiver = receivers[world_.rank()];
    std::vector<std::int64_t> sent(world_.size()), received(world_.size());
    if (receiver != nobody) sent[receiver] = bytes;
    for (int rank = 0; rank < world_.size(); ++rank) received[rank] = receivers[rank] == world_.rank() ? bytes : 0;
    channel_.plan(sent, received);

    comm::Pattern pack{.kind = comm::Pattern::Kind::write, .count = bytes / word_bytes, .round = 0, .to = receiver};
    const auto nanoseconds_for = [&](int rounds) {
      world_.barrier();
      const auto begin = std::chrono::steady_clock::now();
      for (int round = 0; round < rounds; ++round) {
        pack.outboxes = channel_.outboxes();
        if (packs && receiver != nobody) space_.run(pack, space_.own_stream());
        channel_.exchange(space_.own_stream());
      }
      transport_.wait(space_.own_stream());
      const std::chrono::nanoseconds taken = std::chrono::steady_clock::now() - begin;
      return world_.reduce(taken.count(), Reduction::max);
    };
    nanoseconds_for(2);  // touches both halves of the mailboxes
    constexpr std::int64_t long_enough = 200'000'000;
    constexpr int most_rounds = 1 << 16;
    for (int rounds = 2;; rounds *= 2) {
      const std::int64_t taken = nanoseconds_for(rounds);
      if (taken >= long_enough || rounds >= most_rounds) return 1e-9 * static_cast<double>(taken) / rounds;
    }
  }

  const World& world_;
  Transport& transport_;
  comm::Space& space_;
  Channel& channel_;
};

}  // namespace

int count_nodes(const World& world) { return static_cast<int>(list_nodes(world).size()); }

LinkReport examine_links(const World& world, Transport& transport, Memory memory) {
  const std::unique_ptr<comm::Space> space = comm::real_hardware(memory).space;
  const std::unique_ptr<Channel> channel = transport.make_channel();
  comm::PatternCheck check(world, *space, [&] {
    transport.wait(space->own_stream());
    return std::string();
  });
  Ranks everyone(world.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  // Libraries send short and long messages by different protocols.
  constexpr std::int64_t short_words = 33, long_words_in_all = std::int64_t{1} << 21;
  check.test_channel(*channel, everyone, short_words);
  check.test_channel(*channel, everyone, long_words_in_all / world.size() + 1);
  check.test_sum([&](std::span<std::int32_t> values, Stream stream) { transport.sum(values, stream); });
  if (!check.fault().empty()) return {.fault = check.fault()};

  const std::vector<Ranks> nodes = list_nodes(world);
  LinkTimer timer(world, transport, *space, *channel);
  return {.within_nodes = timer.measure(choose_receivers(nodes, world.size(), false)),
          .between_nodes = timer.measure(choose_receivers(nodes, world.size(), true)),
          .host = timer.measure_host()};
}

}  // namespace tessera
