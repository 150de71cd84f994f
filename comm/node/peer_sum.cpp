#include "comm/node/peer_sum.hpp"

#include <algorithm>
#include <vector>

namespace tessera::comm {
namespace {

constexpr std::int64_t piece_words = std::int64_t{1} << 21;
/// A short sum is direct: every rank sends all its words to every peer, in one meeting. A long one is divided into
/// shares, which takes a second meeting but less traffic. This is the most words from all peers for a direct sum.
constexpr std::int64_t direct_words = std::int64_t{1} << 17;

/// The words that each rank adds up, rounded up to whole cache lines.
std::int64_t share_of(std::int64_t words, std::int64_t ranks) {
  return static_cast<std::int64_t>(round_up((words + ranks - 1) / ranks, 32));
}

}  // namespace

PeerSum::PeerSum(const Node& node, Space& space, Traffic& traffic)
    : node_(node),
      space_(space),
      traffic_(traffic),
      ranks_(std::ssize(node.peers) + 1),
      slot_words_(share_of(piece_words, ranks_)),
      mailbox_(node, space),
      place_(space) {
  const std::size_t half = slot_words_ * sizeof(Word);
  const auto slot = [&](std::size_t position) { return NodeWindow::Slot{2 * half * position, half}; };
  mailbox_.reserve(mailbox_.flag_space() + 2 * half * node.peers.size());
  std::vector<Peer> peers(node.peers.size());
  for (std::size_t p = 0; p < peers.size(); ++p)
    peers[p] = mailbox_.mailbox_peer(p, slot(p), slot(node.position_at(p)));
  place_.arrange(0, peers);
}

void PeerSum::operator()(std::span<std::int32_t> values, Stream stream) {
  for (std::int64_t first = 0; first < std::ssize(values); first += piece_words) {
    sum_piece(reinterpret_cast<Word*>(values.data()) + first, std::min(piece_words, std::ssize(values) - first),
              stream);
  }
}

void PeerSum::sum_piece(Word* values, std::int64_t words, Stream stream) {
  const bool direct = words <= slot_words_ && (ranks_ == 2 || words * (ranks_ - 1) <= direct_words);
  const std::int64_t each = direct ? words : share_of(words, ranks_);
  const Shares shares{words, each, direct ? 0 : each};
  const auto move = [&](Move::Kind kind) {
    OperationLog::count(Operation::transport_launch);
    space_.move({kind, place_.meeting(), each, values, shares, node_.rank}, stream);
  };

  move(Move::Kind::scatter);
  std::int64_t scattered = 0;
  for (const int peer : node_.peers) scattered += shares.size(peer);
  meet(scattered, stream);
  move(direct ? Move::Kind::add : Move::Kind::add_and_send);
  if (!direct) {
    meet((ranks_ - 1) * shares.size(node_.rank), stream);
    move(Move::Kind::gather);
  }
}

void PeerSum::meet(std::int64_t words_sent, Stream stream) {
  space_.meet(place_.meeting(), Meet::signal_and_await, stream);
  const RoundCounts round{.bytes = words_sent * std::int64_t{sizeof(Word)}, .messages = ranks_ - 1};
  OperationLog::count(Operation::transport_launch);
  OperationLog::count(round);
  traffic_.bytes += round.bytes;
  traffic_.messages += round.messages;
}

}  // namespace tessera::comm
