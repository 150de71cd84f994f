#include "comm/routed_channel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace tessera::comm {
namespace {

/// Outboxes for other ranks start on a cache line.
std::size_t padded(std::int64_t bytes) { return round_up(bytes, 128); }

void check_sizes(std::span<const std::int64_t> sizes) {
  for (const std::int64_t bytes : sizes) {
    if (bytes < 0 || bytes % sizeof(Word) != 0) throw std::logic_error(fmt::format("a message of {} bytes", bytes));
  }
}

void check_agreement(int from, int to, std::int64_t sent, std::int64_t expected) {
  if (sent == expected) return;
  throw std::logic_error(fmt::format("rank {} sends {} bytes, but rank {} expects {}", from, sent, to, expected));
}

}  // namespace

RoutedChannel::RoutedChannel(const Node& node, Space& space, std::unique_ptr<Exchange> exchange, Traffic& traffic)
    : node_(node),
      space_(space),
      exchange_(std::move(exchange)),
      traffic_(traffic),
      inbox_(space),
      remote_outboxes_(space),
      mailbox_(node, space),
      place_(space) {}

bool RoutedChannel::is_remote(int rank) const {
  return rank != node_.rank && !std::ranges::binary_search(node_.peers, rank);
}

void RoutedChannel::plan(Sizes send_bytes, Sizes receive_bytes) {
  check_sizes(send_bytes);
  check_sizes(receive_bytes);
  check_agreement(node_.rank, node_.rank, send_bytes[node_.rank], receive_bytes[node_.rank]);
  plan_own_memory(send_bytes, receive_bytes);
  if (!node_.peers.empty()) plan_mailboxes(send_bytes, receive_bytes);
  // Only the back end knows how many rounds were replayed, so each plan starts a new series, which no old flag is in.
  place_.arrange(++plans_ << 32U, partners_, outboxes_);

  per_round_ = {};
  for (int rank = 0; rank < std::ssize(send_bytes); ++rank) {
    if (rank == node_.rank || send_bytes[rank] == 0) continue;
    per_round_.bytes += send_bytes[rank];
    ++per_round_.messages;
  }
}

void RoutedChannel::plan_own_memory(Sizes send_bytes, Sizes receive_bytes) {
  const auto ranks = static_cast<int>(send_bytes.size());
  std::size_t remote_bytes = 0;
  for (int rank = 0; rank < ranks; ++rank) remote_bytes += is_remote(rank) ? padded(send_bytes[rank]) : 0;
  std::byte* in = inbox_.reserve(std::reduce(receive_bytes.begin(), receive_bytes.end()));
  std::byte* out = exchange_ ? remote_outboxes_.reserve(remote_bytes) : nullptr;

  inboxes_.resize(ranks);
  outboxes_.resize(ranks);
  sends_.clear();
  receives_.clear();
  for (int rank = 0; rank < ranks; in += receive_bytes[rank++]) {
    inboxes_[rank] = in;
    outboxes_[rank] = in;
    if (!is_remote(rank)) continue;
    outboxes_[rank] = out;
    if (send_bytes[rank] > 0) sends_.push_back({rank, {out, out + send_bytes[rank]}});
    if (receive_bytes[rank] > 0) receives_.push_back({rank, {in, in + receive_bytes[rank]}});
    out += padded(send_bytes[rank]);
  }
}

void RoutedChannel::plan_mailboxes(Sizes send_bytes, Sizes receive_bytes) {
  struct Offer {
    NodeWindow::Slot slot;
    std::int64_t bytes;
  };
  std::vector<Offer> ours;
  std::size_t used = 0;
  for (const int peer : node_.peers) {
    const std::size_t half = padded(receive_bytes[peer]);
    ours.push_back({{used, half}, receive_bytes[peer]});
    used += 2 * half;
  }
  mailbox_.reserve(mailbox_.flag_space() + used);
  const std::vector<Offer> theirs = node_.exchange(ours);

  partners_.clear();
  most_words_from_partner_ = 0;
  for (std::size_t p = 0; p < ours.size(); ++p) {
    const int rank = node_.peers[p];
    check_agreement(node_.rank, rank, send_bytes[rank], theirs[p].bytes);
    Peer peer = mailbox_.mailbox_peer(p, ours[p].slot, theirs[p].slot);
    peer.inbox = reinterpret_cast<Word*>(inboxes_[rank]);
    peer.inbox_words = receive_bytes[rank] / std::int64_t{sizeof(Word)};
    outboxes_[rank] = reinterpret_cast<std::byte*>(peer.there[1]);  // a series starts with an odd round
    most_words_from_partner_ = std::max(most_words_from_partner_, peer.inbox_words);
    if (send_bytes[rank] > 0 || receive_bytes[rank] > 0) partners_.push_back(peer);
  }
}

void RoutedChannel::start(Stream stream) {
  if (!partners_.empty()) space_.meet(place_.meeting(), Meet::signal, stream);
  if (!sends_.empty() || !receives_.empty()) exchange_->start(sends_, receives_, stream);
  traffic_.bytes += per_round_.bytes;
  traffic_.messages += per_round_.messages;
}

const std::byte* RoutedChannel::finish(Stream stream) {
  if (!partners_.empty()) {
    space_.meet(place_.meeting(), Meet::await, stream);
    space_.move({Move::Kind::deliver, place_.meeting(), most_words_from_partner_}, stream);
  }
  if (!sends_.empty() || !receives_.empty()) exchange_->finish(stream);
  return inbox_.data();
}

}  // namespace tessera::comm
