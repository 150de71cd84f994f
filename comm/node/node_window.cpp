#include "comm/node/node_window.hpp"

#include <algorithm>
#include <exception>
#include <tuple>
#include <utility>

namespace tessera::comm {

NodeWindow::NodeWindow(Node node, Space& space) : node_(std::move(node)), space_(space), mapped_(node_.peers.size()) {}

NodeWindow::~NodeWindow() {
  if (node_.peers.empty()) return;
  if (std::uncaught_exceptions() > 0) {
    // This rank may be failing alone, with its peers still at work on these blocks. The process is about to end.
    std::ignore = own_.block.release();
    for (Block& block : mapped_) std::ignore = block.release();
    return;
  }
  mapped_.clear();
  node_.barrier();
}

void NodeWindow::reserve(std::size_t bytes) {
  const bool grows = !own_.block || bytes > capacity_;
  const std::vector<char> peer_grows = node_.share(static_cast<char>(grows));
  if (!grows && std::ranges::count(peer_grows, 1) == 0) return;

  for (std::size_t p = 0; p < mapped_.size(); ++p) {
    if (peer_grows[p] != 0) mapped_[p].reset();
  }
  node_.barrier();
  if (grows) {
    own_ = {};
    capacity_ = with_headroom(bytes);
    own_ = node_.peers.empty() ? SharedBlock{space_.allocate(capacity_)} : space_.allocate_shared(capacity_);
  }
  const std::vector<Handle> handles = node_.share(own_.handle);
  for (std::size_t p = 0; p < mapped_.size(); ++p) {
    if (peer_grows[p] != 0) mapped_[p] = space_.map(handles[p]);
  }
}

std::byte* NodeWindow::of(int rank) const {
  if (rank == node_.rank) return own_.block.get();
  const auto peer = std::ranges::find(node_.peers, rank);
  return peer == node_.peers.end() ? nullptr : mapped_[peer - node_.peers.begin()].get();
}

Peer NodeWindow::mailbox_peer(std::size_t p, Slot here, Slot there) const {
  std::byte *ours = own_.block.get(), *theirs = mapped_[p].get();
  const auto half = [&](std::byte* mailbox, Slot slot, std::size_t which) {
    return reinterpret_cast<Word*>(mailbox + flag_space() + slot.offset + which * slot.between_halves);
  };
  return {.flag_there = reinterpret_cast<Round*>(theirs + node_.position_at(p) * flag_bytes),
          .flag_here = reinterpret_cast<Round*>(ours + p * flag_bytes),
          .there = {half(theirs, there, 0), half(theirs, there, 1)},
          .here = {half(ours, here, 0), half(ours, here, 1)},
          .rank = node_.peers[p]};
}

}  // namespace tessera::comm
