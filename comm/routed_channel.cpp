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
  outboxes_.resize(send_bytes.size());
  const Halves inbox = plan_mailboxes(send_bytes, receive_bytes);
  plan_messages(send_bytes, receive_bytes, inbox);
  // The host does not know how many rounds a graph has replayed. So each plan numbers its rounds from a new multiple
  // of 2^32, and a flag that is left from an earlier plan cannot be taken for a signal.
  place_.arrange(++plans_ << 32U, partners_, outboxes_, inbox);
  OperationLog::count(Operation::wait);  // for that upload
  half_ = 0;
  trim(send_bytes, receive_bytes);
}

void RoutedChannel::trim(Sizes send_bytes, Sizes receive_bytes) {
  per_round_ = {};
  sends_.clear();
  receives_ = {};
  for (int rank = 0; rank < std::ssize(send_bytes); ++rank) {
    if (rank != node_.rank && send_bytes[rank] > 0) {
      per_round_.bytes += send_bytes[rank];
      ++per_round_.messages;
    }
    if (!is_remote(rank)) continue;
    if (send_bytes[rank] > 0) {
      sends_.push_back({rank, {outboxes_[rank], outboxes_[rank] + send_bytes[rank]}});
      per_round_.network_bytes += send_bytes[rank];
      ++per_round_.network_messages;
    }
    for (int half = 0; half < 2 && receive_bytes[rank] > 0; ++half) {
      std::byte* const in = inbox_[half] + inbox_offsets_[rank];
      receives_[half].push_back({rank, {in, in + receive_bytes[rank]}});
    }
  }
}

/// The first round of a plan is odd, so the outboxes start at half 1. A rank that exchanges nothing with its peers
/// counts no rounds, and so gets two halves at the same address.
Halves RoutedChannel::plan_mailboxes(Sizes send_bytes, Sizes receive_bytes) {
  struct Offer {
    NodeWindow::Slot slot;
    std::int64_t bytes;
  };
  const auto offset_of = [&](int rank) { return std::reduce(receive_bytes.begin(), receive_bytes.begin() + rank); };
  const auto is_partner = [&](int rank) { return send_bytes[rank] > 0 || receive_bytes[rank] > 0; };
  const std::size_t half = padded(std::reduce(receive_bytes.begin(), receive_bytes.end()));
  const std::size_t between_halves = std::ranges::any_of(node_.peers, is_partner) ? half : 0;
  std::vector<Offer> ours;
  ours.reserve(node_.peers.size());
  for (const int peer : node_.peers) {
    ours.push_back({{static_cast<std::size_t>(offset_of(peer)), between_halves}, receive_bytes[peer]});
  }
  mailbox_.reserve(mailbox_.flag_space() + between_halves + half);
  const std::vector<Offer> theirs = node_.exchange(ours);

  partners_.clear();
  for (std::size_t p = 0; p < ours.size(); ++p) {
    const int rank = node_.peers[p];
    check_agreement(node_.rank, rank, send_bytes[rank], theirs[p].bytes);
    const Peer peer = mailbox_.mailbox_peer(p, ours[p].slot, theirs[p].slot);
    outboxes_[rank] = reinterpret_cast<std::byte*>(peer.there[1]);
    if (is_partner(rank)) partners_.push_back(peer);
  }
  std::byte* const even = mailbox_.of(node_.rank) + mailbox_.flag_space();
  const Halves inbox{even, {even, even + between_halves}, offset_of(node_.rank), node_.rank};
  outboxes_[node_.rank] = inbox.half[1] + inbox.own_offset;
  return inbox;
}

void RoutedChannel::plan_messages(Sizes send_bytes, Sizes receive_bytes, const Halves& inbox) {
  const auto ranks = static_cast<int>(send_bytes.size());
  std::size_t remote_bytes = 0;
  for (int rank = 0; rank < ranks; ++rank) remote_bytes += is_remote(rank) ? padded(send_bytes[rank]) : 0;
  std::byte* out = exchange_ ? remote_outboxes_.reserve(remote_bytes) : nullptr;

  for (int rank = 0; rank < ranks; ++rank) {
    if (is_remote(rank)) outboxes_[rank] = std::exchange(out, out + padded(send_bytes[rank]));
  }
  inbox_ = {inbox.half[0], inbox.half[1]};
  inbox_offsets_.resize(ranks);
  std::exclusive_scan(receive_bytes.begin(), receive_bytes.end(), inbox_offsets_.begin(), std::int64_t{0});
}

void RoutedChannel::start(Stream stream) {
  meet(Meet::signal, stream);
  start_messages(stream);
}

Inbox RoutedChannel::finish(Stream stream) {
  meet(Meet::await, stream);
  return finish_messages(stream);
}

// Messages go first, so that they travel during the meeting.
Inbox RoutedChannel::exchange(Stream stream) {
  start_messages(stream);
  meet(Meet::signal_and_await, stream);
  return finish_messages(stream);
}

void RoutedChannel::meet(Meet what, Stream stream) {
  if (partners_.empty()) return;
  OperationLog::count(Operation::transport_launch);
  space_.meet(place_.meeting(), what, stream);
}

void RoutedChannel::start_messages(Stream stream) {
  half_ = 1 - half_;
  if (!sends_.empty() || !receives_[half_].empty()) exchange_->start(sends_, receives_[half_], stream);
  OperationLog::count(per_round_);
  traffic_.bytes += per_round_.bytes;
  traffic_.messages += per_round_.messages;
}

Inbox RoutedChannel::finish_messages(Stream stream) {
  if (!sends_.empty() || !receives_[half_].empty()) exchange_->finish(stream);
  return {&place_.meeting().inbox->current};
}

}  // namespace tessera::comm
