// A window among the ranks of a node. Without peers it is a plain buffer.
#pragma once

#include <vector>

#include "comm/memory/space.hpp"
#include "comm/node/node.hpp"
#include "comm/transport.hpp"

namespace tessera::comm {

/// With peers, a buffer that has just grown is all zeros.
class NodeWindow final : public Window {
 public:
  NodeWindow(Node node, Space& space);
  ~NodeWindow() override;
  NodeWindow(const NodeWindow&) = delete;
  NodeWindow& operator=(const NodeWindow&) = delete;

  void reserve(std::size_t bytes) override;
  std::byte* of(int rank) const override;

  /// When the window serves as a mailbox (see peer_protocol.hpp), its flags take this many bytes at the start.
  std::size_t flag_space() const { return node_.peers.size() * flag_bytes; }
  /// Where one sender's words lie in a mailbox, in bytes after the flags.
  struct Slot {
    std::size_t offset, between_halves;
  };
  /// The addresses for node.peers[p], which writes to the slot `here` in this mailbox, and reads `there` in its own.
  Peer mailbox_peer(std::size_t p, Slot here, Slot there) const;

 private:
  Node node_;
  Space& space_;
  SharedBlock own_;
  std::size_t capacity_ = 0;
  std::vector<Block> mapped_;  // by peer
};

}  // namespace tessera::comm
