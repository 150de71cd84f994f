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
struct Link {
  std::int32_t atom;        // local
  std::int32_t rank, slot;  // the other end, and the position in the message
};

/// Consecutive atoms with consecutive slots.
struct MakeLinks {
  const Link* run;
  const std::int32_t* first;
  Link* links;

  TESSERA_INLINE void operator()(int segment, int i) const {
    const int offset = i - first[segment];
    links[i] = {run[segment].atom + offset, run[segment].rank, run[segment].slot + offset};
  }
};

template <class Payload>
struct Pack {
  Payload payload;
  const Link* links;
  std::byte* const* outboxes;
  int stride;

  TESSERA_INLINE void operator()(int i) const {
    const Link link = links[i];
    auto* out = outboxes[link.rank] + std::int64_t{link.slot} * stride;
    *reinterpret_cast<typename Payload::Value*>(out) = payload.read(link.atom);
  }
};

template <class Payload>
struct Unpack {
  Payload payload;
  const Link* links;
  Inbox inbox;
  int stride;

  TESSERA_INLINE void operator()(int i) const {
    const std::byte* in = inbox.as<std::byte>() + std::int64_t{i} * stride;
    payload.write(links[i].atom, *reinterpret_cast<const typename Payload::Value*>(in));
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

struct FlagLinks {
  const Link* links;
  const std::int32_t* used;
  std::int32_t* flags;

  TESSERA_INLINE void operator()(int i) const { flags[i] = used[links[i].atom]; }
};

struct ReceiveFlags {
  Inbox inbox;
  std::int32_t* flags;

  TESSERA_INLINE void operator()(int i) const { flags[i] = inbox.as<std::int32_t>()[i]; }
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
    const int rank_start = kept_before[i - link.slot];
    if (kept_before[i + 1] > kept_before[i]) kept[kept_before[i]] = {link.atom, link.rank, kept_before[i] - rank_start};
    if (i + 1 == count || links[i + 1].rank != link.rank) kept_of_rank[link.rank] = kept_before[i + 1] - rank_start;
  }
};

}  // namespace halo

/// A payload is a host/device view with a type `Value`, `Value read(int atom)` and `void write(int atom, Value)`.
/// Every member is collective. None is needed on a lone rank.
template <class Exec>
class Halo {
 public:
  /// The most bytes of a value that goes out or comes back after `narrow`.
  static constexpr int out_stride = 16, back_stride = 24;

  Halo(Exec& exec, const World& world, Transport& transport)
      : exec_(exec),
        world_(world),
        ranks_(world.size()),
        out_(transport.make_channel()),
        back_(transport.make_channel()) {}

  /// Links the halo's patches whole. Takes the first atom of each owned patch and one past the last, and returns the
  /// same for all local patches.
  std::vector<std::int32_t> link_patches(const Partition& partition, std::vector<std::int32_t> first_atom) {
    wait_for_rounds();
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
    return first_atom;
  }

  /// Sends a value of any size for every linked atom, before `narrow`.
  template <class Payload>
  void send_whole(const Payload& payload) {
    constexpr int stride = sizeof(typename Payload::Value);
    plan(*out_, exports_, imports_, stride);
    start(*out_, exports_, payload, stride);
    finish(*out_, imports_, payload, stride);
  }

  /// Keeps the copies for which used[atom] is 1 rather than 0.
  void narrow(std::int32_t* used) {
    constexpr int stride = sizeof(std::int32_t);
    plan(*back_, imports_, exports_, stride);
    start(*back_, imports_, halo::Copy<std::int32_t>{used}, stride);
    flags_.reserve(std::max(imports_.count, exports_.count) + 1);
    kept_of_rank_.reserve(2 * ranks_);
    exec_.zero(kept_of_rank_.data(), 2 * ranks_);
    exec_.for_each(imports_.count, halo::FlagLinks{imports_.links.data(), used, flags_.data()});
    keep_flagged(imports_, kept_of_rank_.data());
    exec_.for_each(exports_.count, halo::ReceiveFlags{back_->finish(exec_.stream()), flags_.data()});
    keep_flagged(exports_, kept_of_rank_.data() + ranks_);

    const std::vector<std::int32_t> kept = exec_.download(kept_of_rank_.data(), 2 * ranks_);
    out_in_flight_ = back_in_flight_ = false;
    imports_.set_counts({kept.begin(), kept.begin() + ranks_});
    exports_.set_counts({kept.begin() + ranks_, kept.end()});
    plan(*out_, exports_, imports_, out_stride);
    plan(*back_, imports_, exports_, back_stride);
  }

  template <class Payload>
  void start_out(const Payload& payload) {
    static_assert(sizeof(typename Payload::Value) <= out_stride);
    start(*out_, exports_, payload, out_stride);
  }
  template <class Payload>
  void finish_out(const Payload& payload) {
    finish(*out_, imports_, payload, out_stride);
  }

  /// An owned atom gets one `write` from each of its copies, possibly at the same time.
  template <class Payload>
  void start_back(const Payload& payload) {
    static_assert(sizeof(typename Payload::Value) <= back_stride);
    start(*back_, imports_, payload, back_stride);
  }
  template <class Payload>
  void finish_back(const Payload& payload) {
    finish(*back_, exports_, payload, back_stride);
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

  /// In the order of the messages, which is by rank.
  struct Links {
    Array<halo::Link> links;
    std::vector<std::int64_t> of_rank;
    int count = 0;

    void set_counts(std::vector<std::int64_t> counts) {
      of_rank = std::move(counts);
      count = 0;
      for (const std::int64_t n : of_rank) count += static_cast<int>(n);
    }
  };

  void set_links(Links& side, const std::vector<Run>& runs) {
    std::vector<std::int64_t> of_rank(ranks_);
    std::vector<halo::Link> starts;
    std::vector<std::int32_t> first{0};
    for (const Run& run : runs) {
      starts.push_back({run.first, run.rank, static_cast<std::int32_t>(of_rank[run.rank])});
      first.push_back(first.back() + run.count);
      of_rank[run.rank] += run.count;
    }
    side.set_counts(std::move(of_rank));
    side.links.reserve(side.count);
    const std::int32_t* offsets = exec_.upload(run_first_, first);
    exec_.for_each_in_segments(static_cast<int>(runs.size()), offsets,
                               halo::MakeLinks{exec_.upload(run_start_, starts), offsets, side.links.data()});
  }

  void keep_flagged(Links& side, std::int32_t* kept_of_rank) {
    exec_.zero(flags_.data() + side.count, 1);
    exec_.exclusive_scan(flags_.data(), flags_.data(), side.count + 1);
    spare_links_.reserve(side.count);
    exec_.for_each(side.count,
                   halo::KeepLinks{side.links.data(), flags_.data(), side.count, spare_links_.data(), kept_of_rank});
    std::swap(side.links, spare_links_);
  }

  bool& in_flight(const Channel& channel) { return &channel == out_.get() ? out_in_flight_ : back_in_flight_; }

  void wait_for_rounds() {
    exec_.wait();
    out_in_flight_ = back_in_flight_ = false;
  }

  /// Waits only if the channel has been used since the last wait, so that planning overlaps the rebuild's kernels.
  void plan(Channel& channel, const Links& from, const Links& to, int stride) {
    const auto bytes = [stride](std::vector<std::int64_t> counts) {
      for (std::int64_t& count : counts) count *= stride;
      return counts;
    };
    if (in_flight(channel)) wait_for_rounds();
    channel.plan(bytes(from.of_rank), bytes(to.of_rank));
  }

  template <class Payload>
  void start(Channel& channel, const Links& from, const Payload& payload, int stride) {
    exec_.for_each(from.count, halo::Pack<Payload>{payload, from.links.data(), channel.outboxes(), stride});
    channel.start(exec_.stream());
    in_flight(channel) = true;
  }

  template <class Payload>
  void finish(Channel& channel, const Links& to, const Payload& payload, int stride) {
    const Inbox inbox = channel.finish(exec_.stream());
    exec_.for_each(to.count, halo::Unpack<Payload>{payload, to.links.data(), inbox, stride});
  }

  Exec& exec_;
  const World& world_;
  int ranks_;
  std::unique_ptr<Channel> out_, back_;
  bool out_in_flight_ = false, back_in_flight_ = false;
  Links exports_, imports_;
  Array<std::int32_t> flags_, kept_of_rank_, run_first_;
  Array<halo::Link> run_start_, spare_links_;
};

}  // namespace tessera
