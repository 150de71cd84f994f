// A channel that takes the shortest way to each rank: in place to itself, through mailboxes to the peers of its node,
// and by messages to the rest.
#pragma once

#include <memory>
#include <vector>

#include "comm/network.hpp"
#include "comm/node/meeting_place.hpp"
#include "comm/node/node_window.hpp"

namespace tessera::comm {

class RoutedChannel final : public Channel {
 public:
  /// `exchange` is null if the node is the whole world. Each round adds to `traffic`.
  RoutedChannel(const Node& node, Space& space, std::unique_ptr<Exchange> exchange, Traffic& traffic);

  void plan(std::span<const std::int64_t> send_bytes, std::span<const std::int64_t> receive_bytes) override;
  void trim(std::span<const std::int64_t> send_bytes, std::span<const std::int64_t> receive_bytes) override;
  std::byte* const* outboxes() override { return place_.meeting().outboxes; }
  void start(Stream stream) override;
  Inbox finish(Stream stream) override;
  Inbox exchange(Stream stream) override;

 private:
  using Sizes = std::span<const std::int64_t>;
  bool is_remote(int rank) const;
  void plan_mailboxes(Sizes send_bytes, Sizes receive_bytes);
  void plan_buffers(Sizes send_bytes, Sizes receive_bytes);
  void meet(Meet what, Stream stream);
  void start_messages(Stream stream);
  Inbox finish_messages(Stream stream);

  const Node& node_;
  Space& space_;
  std::unique_ptr<Exchange> exchange_;
  Traffic& traffic_;
  Buffer buffer_;  // for the messages, and for what this rank sends to itself
  NodeWindow mailbox_;
  MeetingPlace place_;

  Round plans_ = 0;
  std::vector<std::byte*> outboxes_, inboxes_;  // by rank
  std::vector<Message> sends_, receives_;
  std::vector<Peer> partners_;  // the peers with words in either direction

  RoundCounts per_round_;
};

}  // namespace tessera::comm
