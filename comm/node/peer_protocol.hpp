// How ranks exchange words through each other's memory, for host and device alike.
//
// Each rank has a mailbox: a flag for each peer, and two halves that rounds use in turn. In round r a rank writes into
// half r % 2 of its peers' mailboxes, sets its flags there to r, awaits r in its own flags, and reads its own half.
// Signals go both ways even where data does not, so a peer's signal for round r + 1 also says that it has read round r,
// and that half may be written again. The round is counted in back-end memory, so that recorded rounds can be replayed.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/numeric/math.hpp"

#ifdef __CUDACC__
#include <cuda/atomic>
#endif

namespace tessera::comm {

using Word = std::uint32_t;
using Round = std::uint64_t;

/// Each flag has a cache line to itself.
inline constexpr std::size_t flag_bytes = 128;

/// "There" is in the peer's mailbox, and "here" in this rank's.
struct Peer {
  Round *flag_there, *flag_here;
  Word* there[2];
  const Word* here[2];
  std::int64_t rank;
};

/// What a rank needs in order to meet its peers: to signal that it has written a round, and to await their signals.
/// The pointers are to back-end memory.
struct Meeting {
  Round* round;  // the last one signalled
  const Peer* peers;
  int peer_count;
  std::byte** outboxes;       // by rank, kept pointing at the next round's half; null for a sum
  const std::byte** inboxes;  // likewise, at the half of the last round signalled
};

enum class Meet : std::uint8_t { signal, await, signal_and_await };

/// Publishes all earlier writes of the stream to the peer.
TESSERA_INLINE void signal_peer(const Meeting& meeting, const Peer& peer, Round round) {
#ifdef __CUDA_ARCH__
  cuda::atomic_ref<Round, cuda::thread_scope_system>(*peer.flag_there).store(round, cuda::memory_order_release);
#else
  __atomic_store_n(peer.flag_there, round, __ATOMIC_RELEASE);
#endif
  if (meeting.outboxes == nullptr) return;
  meeting.outboxes[peer.rank] = reinterpret_cast<std::byte*>(peer.there[(round + 1) % 2]);
  meeting.inboxes[peer.rank] = reinterpret_cast<const std::byte*>(peer.here[round % 2]);
}

/// Whether the peer has signalled `round`. It may have signalled the next one too, but cannot be further ahead.
TESSERA_INLINE bool has_signalled(const Peer& peer, Round round) {
#ifdef __CUDA_ARCH__
  const Round flag =
      cuda::atomic_ref<Round, cuda::thread_scope_system>(*peer.flag_here).load(cuda::memory_order_acquire);
#else
  const Round flag = __atomic_load_n(peer.flag_here, __ATOMIC_ACQUIRE);
#endif
  return flag - round <= 1;
}

/// The words of a sum that each rank adds up.
struct Shares {
  std::int64_t words;   // in all
  std::int64_t each;    // at most
  std::int64_t stride;  // between the shares of consecutive ranks; zero if every rank adds up everything

  TESSERA_INLINE std::int64_t begin(std::int64_t rank) const { return rank * stride < words ? rank * stride : words; }
  TESSERA_INLINE std::int64_t size(std::int64_t rank) const {
    return words - begin(rank) < each ? words - begin(rank) : each;
  }
};

/// One pass of a sum over its words. A meeting separates the passes that read what peers have written.
struct Move {
  enum class Kind : std::uint8_t {
    scatter,       // sends each peer its share of this rank's values, which may be all of them
    add,           // adds what the peers have scattered to this rank's share
    add_and_send,  // does the same, and sends the result to every peer
    gather         // copies the peers' results into their shares of the values
  };

  Kind kind;
  Meeting meeting;
  std::int64_t width;  // the most words that concern one peer
  Word* values = nullptr;
  Shares shares{};
  int rank = 0;

  /// Whether the words can be moved four at a time. Shares start on cache lines, so only the ends matter.
  TESSERA_INLINE bool is_aligned() const {
    return reinterpret_cast<std::uintptr_t>(values) % sizeof(Words<4>) == 0 && shares.words % 4 == 0;
  }
  /// The number of calls that the pass can be divided into, each of which then moves one unit.
  TESSERA_INLINE std::int64_t units() const {
    return (is_aligned() ? width / 4 : width) * (adds() || broadcasts() ? 1 : meeting.peer_count);
  }

  /// Does the units first, first + step, and so on.
  TESSERA_INLINE void operator()(std::int64_t first, std::int64_t step) const {
    if (width > 0) is_aligned() ? run<4>(first, step) : run<1>(first, step);
  }

 private:
  template <int N>
  struct alignas(N * sizeof(Word)) Words {
    Word word[N];
  };

  TESSERA_INLINE bool adds() const { return kind == Kind::add || kind == Kind::add_and_send; }

  TESSERA_INLINE bool broadcasts() const { return kind == Kind::scatter && shares.stride == 0; }

  template <int N>
  TESSERA_INLINE void run(std::int64_t first, std::int64_t step) const {
    const Round now = *meeting.round % 2, next = 1 - now;
    if (adds()) return add<N>(first, step, now, next);
    const std::int64_t each = width / N;
    if (broadcasts()) {
      for (std::int64_t i = first; i < each; i += step) send_to_all(i, reinterpret_cast<Words<N>*>(values)[i], next);
      return;
    }
    for (std::int64_t p = first / each, i = first % each; p < meeting.peer_count; ++p, i -= each) {
      const Peer& peer = meeting.peers[p];
      Word* const share = values + shares.begin(peer.rank);
      auto* const target = reinterpret_cast<Words<N>*>(kind == Kind::scatter ? peer.there[next] : share);
      const auto* const source = reinterpret_cast<const Words<N>*>(kind == Kind::scatter ? share : peer.here[now]);
      for (const std::int64_t count = shares.size(peer.rank) / N; i < each; i += step) {
        if (i < count) target[i] = source[i];
      }
    }
  }

  // These two take the peers a few at a time, so that the latencies of their loads overlap.
  static constexpr int at_once = 4;

  template <int N>
  TESSERA_INLINE void send_to_all(std::int64_t i, const Words<N> unit, Round half) const {
    for (int first = 0; first < meeting.peer_count; first += at_once) {
      Word* there[at_once];
      TESSERA_UNROLL
      for (int p = 0; p < at_once; ++p) there[p] = meeting.peers[lesser(first + p, meeting.peer_count - 1)].there[half];
      TESSERA_UNROLL
      for (int p = 0; p < at_once; ++p) {
        if (first + p < meeting.peer_count) reinterpret_cast<Words<N>*>(there[p])[i] = unit;
      }
    }
  }

  template <int N>
  TESSERA_INLINE void add(std::int64_t first_unit, std::int64_t step, Round now, Round next) const {
    auto* const own = reinterpret_cast<Words<N>*>(values + shares.begin(rank));
    const std::int64_t count = shares.size(rank) / N;
    for (std::int64_t i = first_unit; i < count; i += step) {
      Words<N> total = own[i];
      for (int first = 0; first < meeting.peer_count; first += at_once) {
        Words<N> parts[at_once];
        TESSERA_UNROLL
        for (int p = 0; p < at_once; ++p) {
          const Peer& peer = meeting.peers[lesser(first + p, meeting.peer_count - 1)];
          parts[p] = reinterpret_cast<const Words<N>*>(peer.here[now])[i];
        }
        TESSERA_UNROLL
        for (int p = 0; p < at_once; ++p) {
          TESSERA_UNROLL
          for (int k = 0; k < N; ++k) total.word[k] += first + p < meeting.peer_count ? parts[p].word[k] : 0;
        }
      }
      own[i] = total;
      if (kind == Kind::add_and_send) send_to_all(i, total, next);
    }
  }
};

}  // namespace tessera::comm
