#include "comm/routed_channel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace tessera::comm {
namespace {

/// Each message starts on a cache line.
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
      buffer_(space),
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
  inboxes_.resize(send_bytes.size());
  plan_mailboxes(send_bytes, receive_bytes);
  plan_buffers(send_bytes, receive_bytes);
  // The host does not know how many rounds a graph has replayed. So each plan numbers its rounds from a new multiple
  // of 2^32, and a flag that is left from an earlier plan cannot be taken for a signal.
  place_.arrange(++plans_ << 32U, partners_, outboxes_, inboxes_);
  OperationLog::count(Operation::wait);  // for that upload
  trim(send_bytes, receive_bytes);
}

void RoutedChannel::trim(Sizes send_bytes, Sizes receive_bytes) {
  per_round_ = {};
  sends_.clear();
  receives_.clear();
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
    if (receive_bytes[rank] > 0) receives_.push_back({rank, {inboxes_[rank], inboxes_[rank] + receive_bytes[rank]}});
  }
}

/// The first round of a plan is odd, so the outboxes start at half 1.
void RoutedChannel::plan_mailboxes(Sizes send_bytes, Sizes receive_bytes) {
  struct Offer {
    NodeWindow::Slot slot;
    std::int64_t bytes;
  };
  std::vector<Offer> ours;
  ours.reserve(node_.peers.size());
  std::size_t room = 0;
  for (const int peer : node_.peers) {
    const std::size_t half = padded(receive_bytes[peer]);
    ours.push_back({{std::exchange(room, room + 2 * half), half}, receive_bytes[peer]});
  }
  mailbox_.reserve(mailbox_.flag_space() + room);
  const std::vector<Offer> theirs = node_.exchange(ours);

  partners_.clear();
  for (std::size_t p = 0; p < ours.size(); ++p) {
    const int rank = node_.peers[p];
    check_agreement(node_.rank, rank, send_bytes[rank], theirs[p].bytes);
    const Peer peer = mailbox_.mailbox_peer(p, ours[p].slot, theirs[p].slot);
    outboxes_[rank] = reinterpret_cast<std::byte*>(peer.there[1]);
    if (send_bytes[rank] > 0 || receive_bytes[rank] > 0) partners_.push_back(peer);
  }
}

/// These need no second half, since all that writes and reads them is in the order of one stream. They stay where they
/// are, so a recorded message can be replayed.
void RoutedChannel::plan_buffers(Sizes send_bytes, Sizes receive_bytes) {
  const auto ranks = static_cast<int>(send_bytes.size());
  std::size_t room = padded(send_bytes[node_.rank]);
  for (int rank = 0; rank < ranks; ++rank) {
    if (is_remote(rank)) room += padded(send_bytes[rank]) + padded(receive_bytes[rank]);
  }
  std::byte* next = buffer_.reserve(room);
  const auto take = [&](std::int64_t bytes) { return std::exchange(next, next + padded(bytes)); };
  outboxes_[node_.rank] = inboxes_[node_.rank] = take(send_bytes[node_.rank]);
  for (int rank = 0; rank < ranks; ++rank) {
    if (!is_remote(rank)) continue;
    outboxes_[rank] = take(send_bytes[rank]);
    inboxes_[rank] = take(receive_bytes[rank]);
  }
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
  if (!sends_.empty() || !receives_.empty()) exchange_->start(sends_, receives_, stream);
  OperationLog::count(per_round_);
  traffic_.bytes += per_round_.bytes;
  traffic_.messages += per_round_.messages;
}

Inbox RoutedChannel::finish_messages(Stream stream) {
  if (!sends_.empty() || !receives_.empty()) exchange_->finish(stream);
  return {place_.meeting().inboxes};
}

}  // namespace tessera::comm
