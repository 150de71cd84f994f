// The messages between the root, where clients run, and the other ranks. Each rank sends the values of the listed atoms
// that it holds, and gets back the forces on those. It finds them anew after each migration.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <vector>

#include "domain/clients/message_steps.hpp"

namespace tessera {

/// For several ranks. Every member is collective. A message has, for each call in turn, a segment for each list.
template <class Exec>
class ClientMessages {
 public:
  using CallLists = std::array<message_steps::List, 3>;  // by tessera_list

  ClientMessages(Exec& exec, const BackendSetup& setup, const previous::Header* kept)
      : exec_(exec),
        world_(setup.world),
        open_(setup.model.open_axes),
        kept_(kept),
        up_(setup.transport.make_channel()),
        down_(setup.transport.make_channel()) {}

  /// Waits for all work. Recorded rounds are out of date afterwards.
  void plan(const AtomView& atoms, const std::vector<CallLists>& calls) {
    const std::vector<std::int32_t> held = find_held(atoms, calls);
    const auto counts = world_.gather_bytes(std::as_bytes(std::span(held)));
    std::vector<std::int64_t> up_sent(world_.size()), down_received(world_.size());
    for (std::size_t segment = 0; segment < held.size(); ++segment) {
      message_steps::Held& own = own_[segment / lists][segment % lists];
      own.count = held[segment];
      own.offset = add_segment(segment, own.count, up_sent[0], down_received[0]);
    }
    std::vector<std::int64_t> up_received(world_.size()), down_sent(world_.size());
    if (world_.is_root()) plan_senders(counts, up_received, down_sent);
    up_->plan(up_sent, up_received);
    down_->plan(down_sent, down_received);
  }

  /// Enqueues the round that brings the other ranks' values to the root.
  void send_values(const Pass& pass) {
    for (const auto& [read, total, pushed] : own_) {
      const message_steps::SendValues body{pass.atoms, read, total, pushed, kept_, pass.steps_on, up_->outboxes()};
      exec_.for_each(std::max({read.count, total.count, pushed.count}), body);
    }
    values_ = up_->exchange(exec_.stream());
  }
  /// On the root alone, after that: puts those of call `n` into its buffers.
  void take_values(const Pass& pass, std::size_t n, const exchange_steps::ClientBuffers& buffers) {
    const auto read = senders(n, TESSERA_READ_ATOMS), total = senders(n, TESSERA_TOTAL_FORCE_ATOMS);
    exec_.for_each(std::max(read.count, total.count),
                   message_steps::TakeValues{pass.atoms.matrices, open_, buffers, read, total, values_});
  }

  /// On the root alone: writes the forces of call `n` for the other ranks.
  void answer(std::size_t n, const exchange_steps::ClientBuffers& buffers) {
    const auto pushed = senders(n, TESSERA_PUSHED_ATOMS);
    exec_.for_each(pushed.count, message_steps::Answer{buffers.forces, pushed, values_, down_->outboxes()});
  }
  /// After that: enqueues their round, and adds them to the atoms.
  void return_forces(const Pass& pass) {
    const Inbox inbox = down_->exchange(exec_.stream());
    float forces = 0;
    for (const auto& call : own_) forces += static_cast<float>(call[TESSERA_PUSHED_ATOMS].count);
    for (const auto& call : own_) {
      const message_steps::Held& pushed = call[TESSERA_PUSHED_ATOMS];
      exec_.for_each(pushed.count, message_steps::Push{pass.atoms, pushed, inbox, forces});
    }
  }

 private:
  template <class T>
  using Array = typename Exec::template Array<T>;

  static constexpr std::size_t lists = 3;

  /// Returns how many entries of each segment this rank holds. The root sends nothing, and so counts none.
  std::vector<std::int32_t> find_held(const AtomView& atoms, const std::vector<CallLists>& calls) {
    const std::size_t segments = lists * calls.size();
    std::size_t listed = 0;
    for (std::size_t segment = 0; segment < segments; ++segment) listed += calls[segment / lists][segment % lists].size;
    if (world_.is_root()) listed = 0;
    if (listed > entries_.capacity() || segments > counts_.capacity()) exec_.wait();
    entries_.reserve(listed);
    counts_.reserve(segments);
    exec_.zero(counts_.data(), segments);
    own_.assign(calls.size(), {});
    std::int32_t* entries = entries_.data();
    for (std::size_t segment = 0; segment < segments && !world_.is_root(); ++segment) {
      const message_steps::List& list = calls[segment / lists][segment % lists];
      const previous::Header* kept = segment % lists == TESSERA_TOTAL_FORCE_ATOMS ? kept_ : nullptr;
      exec_.for_each(list.size, message_steps::FindHeld{atoms, list.ids, kept, entries, counts_.data() + segment});
      own_[segment / lists][segment % lists] = {list.ids, entries};
      entries += list.size;
    }
    return exec_.download(counts_.data(), segments);
  }

  /// Lengthens a rank's two messages by a segment of `count` entries, and returns where it starts in them.
  static message_steps::Offset add_segment(std::size_t segment, std::int64_t count, std::int64_t& up,
                                           std::int64_t& down) {
    std::array<std::int64_t, lists> record_bytes{};
    record_bytes[TESSERA_READ_ATOMS] = sizeof(message_steps::ReadRecord);
    record_bytes[TESSERA_TOTAL_FORCE_ATOMS] = sizeof(message_steps::ForceRecord);
    record_bytes[TESSERA_PUSHED_ATOMS] = sizeof(std::int32_t);
    constexpr std::int64_t alignment = alignof(message_steps::ReadRecord);
    const message_steps::Offset start{up, down};
    up += divide_up(count * record_bytes[segment % lists], alignment) * alignment;
    if (segment % lists == TESSERA_PUSHED_ATOMS) down += count * std::int64_t{sizeof(Float3)};
    return start;
  }

  /// `counts` has the result of `find_held` from every rank.
  void plan_senders(const std::vector<std::vector<std::byte>>& counts, std::vector<std::int64_t>& up,
                    std::vector<std::int64_t>& down) {
    const std::size_t segments = lists * own_.size(), ranks = counts.size();
    std::vector<message_steps::Sender> table(segments * ranks);
    received_.assign(segments, 0);
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      for (std::size_t segment = 0; segment < segments; ++segment) {
        std::int32_t count = 0;
        std::memcpy(&count, counts[rank].data() + segment * sizeof count, sizeof count);
        const message_steps::Offset offset = add_segment(segment, count, up[rank], down[rank]);
        table[segment * ranks + rank] = {offset, received_[segment]};
        received_[segment] += count;
      }
    }
    exec_.upload(senders_, table);
  }

  message_steps::Senders senders(std::size_t n, tessera_list list) const {
    const std::size_t segment = n * lists + list;
    return {senders_.data() + segment * world_.size(), world_.size(), received_[segment]};
  }

  Exec& exec_;
  const World& world_;
  Vec3<bool> open_;
  const previous::Header* kept_;
  std::unique_ptr<Channel> up_, down_;
  std::vector<std::array<message_steps::Held, lists>> own_;  // by call and list
  Array<std::int32_t> entries_, counts_;
  // On the root.
  Inbox values_;
  Array<message_steps::Sender> senders_;  // by segment and rank
  std::vector<std::int32_t> received_;    // the entries of each segment, from all ranks
};

}  // namespace tessera
