#include "comm/probe/pattern_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "comm/probe/pattern.hpp"

namespace tessera::comm {
namespace {

constexpr int nobody = -1;
/// Short and long sums take different ways, both through mailboxes and in NCCL.
constexpr std::int64_t short_sum = 1001, long_sum = 70001;

}  // namespace

std::string gather_faults(const World& world, const std::string& own) {
  if (world.reduce(own.empty() ? 0 : 1, Reduction::max) == 0) return {};
  // The lowest rank may only have waited in vain for the one that knows the cause, so a few are shown.
  constexpr int most = 3;
  const std::vector<std::string> faults = world.all_gather(own);
  std::string text;
  for (int rank = 0, shown = 0; rank < world.size() && shown < most; ++rank) {
    if (faults[rank].empty() || std::ranges::find(faults, faults[rank]) != faults.begin() + rank) continue;
    text += fmt::format("{}rank {} {}", shown++ > 0 ? ", and " : "", rank, faults[rank]);
  }
  return text;
}

PatternCheck::PatternCheck(const World& world, Space& space, Wait wait)
    : world_(world),
      space_(space),
      wait_(std::move(wait)),
      stream_(space.own_stream()),
      wrong_sender_(space.allocate_staging(sizeof(int))),
      summands_(space.allocate(long_sum * sizeof(std::int32_t))) {
  *wrong_sender() = nobody;
}

void PatternCheck::test_channel(Channel& channel, std::span<const int> partners, std::int64_t words) {
  if (!fault_.empty()) return;
  std::vector<std::int64_t> bytes(world_.size());
  for (const int partner : partners) bytes[partner] = words * std::int64_t{sizeof(std::uint32_t)};
  channel.plan(bytes, bytes);
  world_.barrier();
  // The third round uses the first one's half of the mailbox again, which shows whether a cache has kept old words.
  for (int repeat = 0; repeat < 3 && fault_.empty(); ++repeat) {
    Pattern write{.kind = Pattern::Kind::write, .count = words, .round = round_, .from = world_.rank()};
    write.outboxes = channel.outboxes();
    for (const int partner : partners) {
      write.to = partner;
      space_.run(write, stream_);
    }
    Pattern compare{.kind = Pattern::Kind::compare, .count = words, .round = round_, .to = world_.rank()};
    compare.inbox = channel.exchange(stream_);
    compare.wrong_sender = wrong_sender();
    for (const int partner : partners) {
      compare.from = partner;
      space_.run(compare, stream_);
    }
    conclude_round([](int sender) { return fmt::format("received a damaged test pattern from rank {}", sender); });
  }
}

void PatternCheck::test_sum(const Sum& sum) {
  for (const std::int64_t words : {short_sum, long_sum}) {
    if (!fault_.empty()) return;
    Pattern pattern{.kind = Pattern::Kind::write, .count = words, .round = round_, .from = world_.rank()};
    pattern.values = reinterpret_cast<std::uint32_t*>(summands_.get());
    space_.run(pattern, stream_);
    sum({reinterpret_cast<std::int32_t*>(summands_.get()), static_cast<std::size_t>(words)}, stream_);
    pattern.kind = Pattern::Kind::compare;
    pattern.from = 0;
    pattern.senders = world_.size();
    pattern.wrong_sender = wrong_sender();
    space_.run(pattern, stream_);
    conclude_round([](int /*sender*/) { return "got a wrong sum of test patterns"; });
  }
}

void PatternCheck::test_atomics(Window& window, const Node& node) {
  if (!fault_.empty()) return;
  constexpr std::int64_t claims = 256;  // by each rank in each window
  const std::int64_t slots = node.peers.empty() ? 0 : claims * (std::ssize(node.peers) + 1);
  window.reserve((1 + slots) * sizeof(std::uint32_t));
  Pattern pattern{.kind = Pattern::Kind::claim, .count = std::min(claims, slots), .round = round_, .slots = slots};
  const auto claim_at = [&](int rank) {
    pattern.values = reinterpret_cast<std::uint32_t*>(window.of(rank));
    space_.run(pattern, stream_);
  };
  for (const int peer : node.peers) claim_at(peer);
  claim_at(node.rank);
  const auto describe = [](int /*sender*/) { return "lost atomic additions by its peers"; };
  conclude_round(describe);
  if (!fault_.empty()) return;

  // If two claims got the same slot, the last slot is still empty.
  pattern.kind = Pattern::Kind::compare;
  pattern.count = slots;
  ++pattern.values;
  pattern.wrong_sender = wrong_sender();
  space_.run(pattern, stream_);
  conclude_round(describe);
}

void PatternCheck::conclude_round(const std::function<std::string(int)>& describe) {
  std::string own = wait_();
  if (own.empty() && *wrong_sender() != nobody) own = describe(*wrong_sender());
  fault_ = gather_faults(world_, own);
  ++round_;
}

}  // namespace tessera::comm
