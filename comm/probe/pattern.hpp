// Test patterns, which back-end code writes and checks where a simulation's data would lie.
#pragma once

#include <cstdint>

#include "comm/transport.hpp"
#include "core/numeric/atomic.hpp"

namespace tessera::comm {

/// One pass over `count` words. Each word depends on its sender, receiver, round and index, so a word that is stale or
/// misplaced is as wrong as one that is damaged.
struct Pattern {
  enum class Kind : std::uint8_t {
    write,    // the words of the rank `from`
    compare,  // with the sum of the words of `senders` ranks, starting at `from`
    claim     // takes slots by the atomic counter in values[0], as migration does, and writes each slot's word
  };

  Kind kind;
  std::int64_t count;
  std::uint32_t round;
  int from = 0, to = 0, senders = 1;
  std::uint32_t* values = nullptr;       // where the words are, unless they are in a channel:
  std::byte* const* outboxes = nullptr;  // for writing
  Inbox inbox{};                         // for comparing
  std::int64_t slots = 0;                // for claiming: how many follow the counter
  int* wrong_sender = nullptr;           // is set to `from` if a comparison fails

  /// Does the words first, first + step, and so on.
  TESSERA_INLINE void operator()(std::int64_t first, std::int64_t step) const {
    if (kind == Kind::write) write(first, step);
    if (kind == Kind::compare) compare(first, step);
    if (kind == Kind::claim) claim(first, step);
  }

 private:
  TESSERA_INLINE std::uint32_t word(int sender, std::int64_t index) const {
    return static_cast<std::uint32_t>(index) * 0x9E3779B1U + round * 0x7FEB352DU + sender * 0x846CA68BU +
           to * 0x2C1B3C6DU;
  }

  TESSERA_INLINE void write(std::int64_t first, std::int64_t step) const {
    std::uint32_t* target = values != nullptr ? values : reinterpret_cast<std::uint32_t*>(outboxes[to]);
    const Pattern own = *this;  // the stores cannot change a copy, so the host's compiler can vectorise the loop
    for (std::int64_t i = first; i < own.count; i += step) target[i] = own.word(own.from, i);
  }

  TESSERA_INLINE void compare(std::int64_t first, std::int64_t step) const {
    const std::uint32_t* found = values != nullptr ? values : inbox.from<std::uint32_t>(from);
    for (std::int64_t i = first; i < count; i += step) {
      std::uint32_t expected = 0;
      for (int sender = from; sender < from + senders; ++sender) expected += word(sender, i);
      if (found[i] != expected) *wrong_sender = from;
    }
  }

  TESSERA_INLINE void claim(std::int64_t first, std::int64_t step) const {
    for (std::int64_t i = first; i < count; i += step) {
      const std::int32_t slot = atomic_add_across_ranks(reinterpret_cast<std::int32_t*>(values), 1);
      if (slot >= 0 && slot < slots) values[1 + slot] = word(from, slot);
    }
  }
};

}  // namespace tessera::comm
