// Adds up an array over all ranks through their mailboxes. It is used when all ranks are in one node.
#pragma once

#include <cstdint>
#include <span>

#include "comm/node/meeting_place.hpp"
#include "comm/node/node_window.hpp"

namespace tessera::comm {

/// The mailbox has a fixed size and long sums go in pieces, so a sum of any length can be recorded in a graph.
class PeerSum {
 public:
  /// Collective.
  PeerSum(const Node& node, Space& space, Traffic& traffic);
  void operator()(std::span<std::int32_t> values, Stream stream);

 private:
  void sum_piece(Word* values, std::int64_t words, Stream stream);
  void meet(std::int64_t words_sent, Stream stream);

  const Node& node_;
  Space& space_;
  Traffic& traffic_;
  std::int64_t ranks_, slot_words_;
  NodeWindow mailbox_;
  MeetingPlace place_;
};

}  // namespace tessera::comm
