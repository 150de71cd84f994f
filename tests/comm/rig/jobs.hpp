// What the transport tests do in back-end memory. Jobs check their own data, so many rounds can run without the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <variant>

#include "comm/transport.hpp"
#include "core/numeric/atomic.hpp"

namespace tessera::transport_test {

TESSERA_INLINE std::int32_t word_of(int from, int to, std::uint32_t round, std::uint32_t index) {
  return static_cast<std::int32_t>(index * 0x9E3779B1U + round * 0x85EBCA77U + from * 0xC2B2AE3DU + to * 0x27D4EB2FU);
}

struct Score {
  std::int32_t round;  // counted in back-end memory, so that a replay sends new words
  std::int32_t right_words;
};

struct NextRound {
  Score* score;
  TESSERA_INLINE void operator()(int /*i*/) const { ++score->round; }
};

struct Pack {
  std::byte* const* outboxes;
  int from, to;
  const Score* score;
  TESSERA_INLINE void operator()(int i) const {
    reinterpret_cast<std::int32_t*>(outboxes[to])[i] = word_of(from, to, score->round, i);
  }
};

struct Fill {
  std::int32_t* values;
  int from;
  const Score* score;
  TESSERA_INLINE void operator()(int i) const { values[i] = word_of(from, 0, score->round, i); }
};

/// Compares with the sum of the words of the ranks [first, end).
struct Compare {
  const std::int32_t* values;
  int first, end, to;
  Score* score;
  TESSERA_INLINE void operator()(int i) const {
    std::uint32_t expected = 0;
    for (int from = first; from < end; ++from) expected += word_of(from, to, score->round, i);
    if (values[i] == static_cast<std::int32_t>(expected)) atomic_add(&score->right_words, 1);
  }
};

/// Finds no word right in an inbox that is not aligned.
struct CompareMessage {
  Inbox inbox;
  int from, to;
  Score* score;
  TESSERA_INLINE void operator()(int i) const {
    const auto* words = inbox.from<std::int32_t>(from);
    if (reinterpret_cast<std::uintptr_t>(words) % 16 == 0) Compare{words, from, from + 1, to, score}(i);
  }
};

/// Reserves a slot by the counter in a window's first word, as migration does, and writes an item to it.
struct Claim {
  std::int32_t* window;
  int first_item;
  TESSERA_INLINE void operator()(int i) const { window[1 + atomic_add_across_ranks(window, 1)] = first_item + i; }
};

using Job = std::variant<NextRound, Pack, Fill, Compare, CompareMessage, Claim>;

class Runner {
 public:
  virtual ~Runner() = default;
  /// Lane 0 or 1.
  virtual Stream stream(int lane) = 0;
  /// Calls job(i) for i in [0, count).
  virtual void run(const Job& job, int count, Stream stream) = 0;
  /// The device records `work` as a graph and replays that.
  virtual void replay(int times, Stream stream, const std::function<void()>& work) = 0;
};

std::unique_ptr<Runner> make_device_runner();

}  // namespace tessera::transport_test
