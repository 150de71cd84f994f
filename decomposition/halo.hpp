// Copies of neighbouring ranks' atoms. Values go out from owners to copies, and sums come back.
//
// A rebuild copies whole patches, so that lists are built from the same candidates on any number of ranks. The halo is
// then narrowed to the atoms that the lists and tuples use, and only those travel at each step.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "comm/transport.hpp"
#include "decomposition/ownership.hpp"
#include "decomposition/records.hpp"

namespace tessera {
namespace halo {

/// One end of a copy.
struct alignas(16) Link {
  std::int32_t atom;        // local
  std::int32_t rank, slot;  // the other end, and the position in the message
  std::int32_t first;       // the number of whole links to lower ranks
};

/// Links in the order of the messages, which is by rank.
struct LinkView {
  const Link* links;
  const std::int32_t* kept;  // how many there are after narrowing, which only the back end knows; null before

  TESSERA_INLINE bool has(int i) const { return kept == nullptr || i < *kept; }
};

/// Consecutive atoms with consecutive slots.
struct LinkRun {
  Link start;           // the first of its links
  std::int32_t number;  // of that link
};

struct MakeLinks {
  const LinkRun* runs;
  Link* links;

  TESSERA_INLINE void operator()(int segment, int i) const {
    const auto [start, number] = runs[segment];
    links[i] = {start.atom + i - number, start.rank, start.slot + i - number, start.first};
  }
};

template <class Payload>
struct Pack {
  static constexpr bool starts_in_turn = true;  // it may follow the pair kernel
  Payload payload;
  LinkView view;
  std::byte* const* outboxes;
  int stride;

  TESSERA_INLINE void operator()(int i) const {
    const Link link = view.links[i];
    if (!view.has(i)) return;
    auto* out = outboxes[link.rank] + std::int64_t{link.slot} * stride;
    *reinterpret_cast<typename Payload::Value*>(out) = payload.read(link.atom);
  }
};

template <class Value>
TESSERA_INLINE const Value& received(const Inbox& inbox, const Link& link, int stride) {
  return *reinterpret_cast<const Value*>(inbox.from<std::byte>(link.rank) + std::int64_t{link.slot} * stride);
}

template <class Payload>
struct Unpack {
  Payload payload;
  LinkView view;
  Inbox inbox;
  int stride;

  TESSERA_INLINE void operator()(int i) const {
    const Link link = view.links[i];
    if (view.has(i)) payload.write(link.atom, received<typename Payload::Value>(inbox, link, stride));
  }
};

/// The payload that copies the entries of an array.
template <class T>
struct Copy {
  using Value = T;
  T* values;

  TESSERA_INLINE T read(int atom) const { return values[atom]; }
  TESSERA_INLINE void write(int atom, const T& value) const { values[atom] = value; }
};

/// These two set a flag for each link, and a zero after the last, so that a scan also gives the total.
struct SendFlags {
  const Link* links;
  int count;
  const std::int32_t* used;
  std::byte* const* outboxes;
  std::int32_t* flags;

  TESSERA_INLINE void operator()(int i) const {
    flags[i] = i < count ? used[links[i].atom] : 0;
    if (i < count) reinterpret_cast<std::int32_t*>(outboxes[links[i].rank])[links[i].slot] = flags[i];
  }
};

struct ReceiveFlags {
  const Link* links;
  int count;
  Inbox inbox;
  std::int32_t* flags;

  TESSERA_INLINE void operator()(int i) const {
    flags[i] = i < count ? received<std::int32_t>(inbox, links[i], sizeof(std::int32_t)) : 0;
  }
};

/// Keeps the flagged links, and counts them by rank. `kept_before` is the running sum of the flags.
struct KeepLinks {
  const Link* links;
  const std::int32_t* kept_before;
  int count;
  Link* kept;
  std::int32_t* kept_of_rank;

  TESSERA_INLINE void operator()(int i) const {
    const Link link = links[i];
    const int rank_start = kept_before[link.first];
    if (kept_before[i + 1] > kept_before[i]) {
      kept[kept_before[i]] = {link.atom, link.rank, kept_before[i] - rank_start, link.first};
    }
    if (i + 1 == count || links[i + 1].rank != link.rank) kept_of_rank[link.rank] = kept_before[i + 1] - rank_start;
  }
};

}  // namespace halo

/// A payload is a host/device view with a type `Value`, `Value read(int atom)` and `void write(int atom, Value)`.
/// Every member is collective. None is needed on a lone rank.
template <class Exec>
class Halo {
 public:
  /// The most bytes of a value that `send_whole` takes, and of one that goes out or comes back after `narrow`.
  static constexpr int whole_room = 32, out_stride = 16, back_stride = 24;

  Halo(Exec& exec, const World& world, Transport& transport)
      : exec_(exec),
        world_(world),
        transport_(transport),
        ranks_(world.size()),
        out_(transport.make_channel()),
        back_(transport.make_channel()) {}

  /// Links the halo's patches whole, and plans the channels for as long as those links last. Takes the first atom of
  /// each owned patch and one past the last, and returns the same for all local patches. The halo's earlier rounds must
  /// have been waited for; other work may still run.
  std::vector<std::int32_t> link_patches(const Partition& partition, std::vector<std::int32_t> first_atom) {
    std::vector<Run> exported, imported;
    std::vector<std::int32_t> sizes;
    std::vector<std::int64_t> patches_to(ranks_), patches_from(ranks_);
    for (const auto& [rank, slot] : partition.exports) {
      sizes.push_back(first_atom[slot + 1] - first_atom[slot]);
      exported.push_back({first_atom[slot], sizes.back(), rank});
      ++patches_to[rank];
    }
    for (const std::int32_t patch : std::span(partition.local).subspan(partition.owned)) {
      imported.push_back({0, 0, partition.owner[patch]});
      ++patches_from[partition.owner[patch]];
    }
    sizes = world_.exchange_with_neighbours(sizes, patches_to, patches_from);
    for (std::size_t k = 0; k < imported.size(); ++k) {
      imported[k] = {first_atom.back(), sizes[k], imported[k].rank};
      first_atom.push_back(first_atom.back() + sizes[k]);
    }
    set_links(exports_, exported);
    set_links(imports_, imported);
    out_->plan(bytes(exports_.of_rank, whole_room), bytes(imports_.of_rank, whole_room));
    back_->plan(bytes(imports_.of_rank, back_stride), bytes(exports_.of_rank, back_stride));
    return first_atom;
  }

  /// Sends a value for every linked atom, before `narrow`.
  template <class Payload>
  void send_whole(const Payload& payload) {
    constexpr int stride = sizeof(typename Payload::Value);
    static_assert(stride <= whole_room);
    out_->trim(bytes(exports_.of_rank, stride), bytes(imports_.of_rank, stride));
    exec_.for_each(exports_.count, halo::Pack<Payload>{payload, exports_.whole(), out_->outboxes(), stride});
    const Inbox inbox = out_->exchange(exec_.stream());
    exec_.for_each(imports_.count, halo::Unpack<Payload>{payload, imports_.whole(), inbox, stride});
  }

  /// Keeps the copies for which used[atom] is 1 rather than 0. The host waits for
  /// the result only if a network must be told the sizes of the messages.
  void narrow(const std::int32_t* used) {
    constexpr int stride = sizeof(std::int32_t);
    back_->trim(bytes(imports_.of_rank, stride), bytes(exports_.of_rank, stride));
    kept_of_rank_.reserve(2 * ranks_);
    exec_.for_each(imports_.count + 1, halo::SendFlags{imports_.links.data(), imports_.count, used, back_->outboxes(),
                                                       imports_.kept_before.data()});
    back_->start(exec_.stream());
    keep_flagged(imports_, kept_of_rank_.data());
    const Inbox inbox = back_->finish(exec_.stream());
    exec_.for_each(exports_.count + 1,
                   halo::ReceiveFlags{exports_.links.data(), exports_.count, inbox, exports_.kept_before.data()});
    keep_flagged(exports_, kept_of_rank_.data() + ranks_);
    if (transport_.has_network()) trim_messages();
  }

  /// Waits for the last `narrow`, and tells the channels how much of their messages is used. Not collective.
  void trim_messages() {
    const std::vector<std::int32_t> kept = exec_.download(kept_of_rank_.data(), 2 * ranks_);
    std::vector<std::int64_t> imported(ranks_), exported(ranks_);
    for (int rank = 0; rank < ranks_; ++rank) {
      if (imports_.of_rank[rank] > 0) imported[rank] = kept[rank];
      if (exports_.of_rank[rank] > 0) exported[rank] = kept[ranks_ + rank];
    }
    out_->trim(bytes(exported, out_stride), bytes(imported, out_stride));
    back_->trim(bytes(imported, back_stride), bytes(exported, back_stride));
  }

  /// Other work may go between a start and its finish. Where rounds are recorded, a signal and a wait are one kernel:
  /// values have then arrived when `start_out` is done, and sums do not leave before `finish_back`.
  template <class Payload>
  void start_out(const Payload& payload) {
    if (transport_.recordable()) return send_out(payload);
    pack<out_stride>(*out_, exports_, payload);
    out_->start(exec_.stream());
  }
  template <class Payload>
  void finish_out(const Payload& payload) {
    if (!transport_.recordable()) unpack<out_stride>(out_->finish(exec_.stream()), imports_, payload);
  }
  template <class Payload>
  void send_out(const Payload& payload) {
    pack<out_stride>(*out_, exports_, payload);
    unpack<out_stride>(out_->exchange(exec_.stream()), imports_, payload);
  }

  /// An owned atom gets one `write` from each of its copies, possibly at the same time.
  template <class Payload>
  void start_back(const Payload& payload) {
    pack<back_stride>(*back_, imports_, payload);
    if (!transport_.recordable()) back_->start(exec_.stream());
  }
  template <class Payload>
  void finish_back(const Payload& payload) {
    const Inbox inbox = transport_.recordable() ? back_->exchange(exec_.stream()) : back_->finish(exec_.stream());
    unpack<back_stride>(inbox, exports_, payload);
  }
  template <class Payload>
  void send_back(const Payload& payload) {
    start_back(payload);
    finish_back(payload);
  }

 private:
  template <class T>
  using Array = typename Exec::template Array<T>;

  struct Run {
    std::int32_t first, count, rank;
  };

  /// The links of one direction. The counts are those of the whole ones.
  struct Links {
    Array<halo::Link> links, kept;
    Array<std::int32_t> kept_before;
    std::vector<std::int64_t> of_rank;
    int count = 0;

    halo::LinkView whole() const { return {links.data(), nullptr}; }
    halo::LinkView narrowed() const { return {kept.data(), kept_before.data() + count}; }
  };

  static std::vector<std::int64_t> bytes(std::vector<std::int64_t> counts, int stride) {
    for (std::int64_t& count : counts) count *= stride;
    return counts;
  }

  void set_links(Links& side, const std::vector<Run>& runs) {
    side.of_rank.assign(ranks_, 0);
    std::vector<halo::LinkRun> starts;
    std::vector<std::int32_t> first{0};
    for (const Run& run : runs) {
      const auto slot = static_cast<std::int32_t>(side.of_rank[run.rank]);
      starts.push_back({{run.first, run.rank, slot, first.back() - slot}, first.back()});
      first.push_back(first.back() + run.count);
      side.of_rank[run.rank] += run.count;
    }
    side.count = first.back();
    side.links.reserve(side.count);
    side.kept.reserve(side.count);
    side.kept_before.reserve(side.count + 1);
    const std::int32_t* offsets = exec_.upload(run_first_, first);
    exec_.for_each_in_segments(static_cast<int>(runs.size()), offsets,
                               halo::MakeLinks{exec_.upload(run_start_, starts), side.links.data()});
  }

  void keep_flagged(Links& side, std::int32_t* kept_of_rank) {
    exec_.exclusive_scan(side.kept_before.data(), side.kept_before.data(), side.count + 1);
    exec_.for_each(side.count, halo::KeepLinks{side.links.data(), side.kept_before.data(), side.count, side.kept.data(),
                                               kept_of_rank});
  }

  template <int Stride, class Payload>
  void pack(Channel& channel, const Links& from, const Payload& payload) {
    static_assert(sizeof(typename Payload::Value) <= Stride);
    exec_.for_each(from.count, halo::Pack<Payload>{payload, from.narrowed(), channel.outboxes(), Stride});
  }

  template <int Stride, class Payload>
  void unpack(const Inbox& inbox, const Links& to, const Payload& payload) {
    exec_.for_each(to.count, halo::Unpack<Payload>{payload, to.narrowed(), inbox, Stride});
  }

  Exec& exec_;
  const World& world_;
  const Transport& transport_;
  int ranks_;
  std::unique_ptr<Channel> out_, back_;
  Links exports_, imports_;
  Array<std::int32_t> kept_of_rank_, run_first_;
  Array<halo::LinkRun> run_start_;
};

}  // namespace tessera
