// The back-end memory that a Meeting points to.
#pragma once

#include <span>
#include <vector>

#include "comm/memory/space.hpp"
#include "comm/node/peer_protocol.hpp"

namespace tessera::comm {

class MeetingPlace {
 public:
  explicit MeetingPlace(Space& space) : space_(space), buffer_(space) {}

  /// Copies the tables of a Meeting that starts after `round` to the back end. Tables that are unchanged, as they
  /// usually are on a rank without peers, are not copied again.
  void arrange(Round round, std::span<const Peer> peers, std::span<std::byte* const> outboxes = {},
               std::span<std::byte* const> inboxes = {}) {
    if (peers.empty()) round = 0;
    image_.clear();
    append(std::span(&round, 1));
    const std::size_t inboxes_at = append(inboxes), outboxes_at = append(outboxes), peers_at = append(peers);
    if (image_ == uploaded_) return;
    std::byte* base = buffer_.reserve(image_.size());
    space_.upload(base, image_);
    uploaded_ = image_;
    meeting_ = {reinterpret_cast<Round*>(base), reinterpret_cast<const Peer*>(base + peers_at),
                static_cast<int>(peers.size()), nullptr, nullptr};
    if (outboxes.empty()) return;
    meeting_.outboxes = reinterpret_cast<std::byte**>(base + outboxes_at);
    meeting_.inboxes = reinterpret_cast<const std::byte**>(base + inboxes_at);
  }
  const Meeting& meeting() const { return meeting_; }

 private:
  template <class T>
  std::size_t append(std::span<T> values) {
    const auto bytes = std::as_bytes(values);
    image_.insert(image_.end(), bytes.begin(), bytes.end());
    return image_.size() - bytes.size();
  }

  Space& space_;
  Buffer buffer_;
  std::vector<std::byte> image_, uploaded_;
  Meeting meeting_{};
};

}  // namespace tessera::comm
