// Moves atoms and tuples to the patches that now own them. One protocol serves every kind, back end and transport:
//
//   1. find each item's patch and rank;
//   2. number the items that stay, by a scan of each segment;
//   3. let the others reserve slots by atomic adds on their new patch's counter. That counter is in a peer's memory
//      where the transport maps it. Items for other ranks travel by message and reserve their slots on arrival;
//   4. scan the counts into offsets, and grow the buffer if needed;
//   5. write each item's record to its slot.
//
// Step 6, the canonical order that removes the trace of the atomics, belongs to whoever unpacks the records.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "comm/transport.hpp"
#include "decomposition/migration_steps.hpp"

namespace tessera {

/// `Items` is a host/device view of the items where they are now, with the members
///   int destination(int kind, int item, int patch)   the global patch for an item that was in `patch`
///   void write(int kind, int item, Word* record)
/// Every member function that changes something is collective.
template <class Exec>
class Migration {
 public:
  Migration(Exec& exec, const World& world, Transport& transport, int kinds)
      : exec_(exec),
        world_(world),
        kinds_(kinds),
        counters_(transport.make_window()),
        records_(transport.make_window()),
        channel_(transport.make_channel()),
        destinations_(world.size()) {
    changed_rank_.reserve(kinds_);
    exec_.zero(changed_rank_.data(), kinds_);
  }

  /// Sets the ownership that the next `load` or `run` delivers to. The records are unreadable until then.
  void set_partition(const Partition& partition) {
    quiesce();
    const std::size_t counters =
        migration::Destination::tables * (static_cast<std::size_t>(kinds_) * partition.owned + 1);
    counters_->reserve(counters * sizeof(std::int32_t));
    for (int rank = 0; rank < world_.size(); ++rank) {
      destinations_[rank].counters = reinterpret_cast<std::int32_t*>(counters_->of(rank));
      destinations_[rank].layout.kinds = kinds_;
      destinations_[rank].layout.patches = partition.patches_of_rank[rank];
    }
    exec_.zero(self().counters, counters);
    exec_.upload(destination_table_, destinations_);
    exec_.upload(address_, partition.address);
    next_patches_.assign(partition.local.begin(), partition.local.begin() + partition.owned);
    repartitioned_ = true;
    all_mapped_ =
        world_.size() > 1 && std::ranges::all_of(destinations_, [](const auto& to) { return to.counters != nullptr; });
    if (all_mapped_) {
      const std::vector<std::int64_t> one_word(world_.size(), sizeof(Word));
      channel_->plan(one_word, one_word);
    }
    quiesce();
  }

  /// Starts from records that are already on their ranks, segment by segment.
  void load(const RecordLayout& layout, std::span<const std::int32_t> first, std::span<const Word> records) {
    publish(layout);
    first_atom_.assign(first.begin(), first.begin() + layout.patches + 1);
    exec_.upload(self().first(), first);
    exec_.upload(self().records, records);
    adopt();
  }

  /// On a lone rank nothing changes size, so this neither waits nor allocates and may be replayed. On several, it waits
  /// for all work that was enqueued before it.
  template <class Items>
  void run(const Items& items) {
    const bool alone = world_.size() == 1;
    const migration::Routes routes{world_.rank(),   layout_.patches,           source_patch_.data(),
                                   address_.data(), destination_table_.data(), tickets_.data()};
    const bool posts = !alone && !all_mapped_;
    if (posts) {
      outgoing_.reserve(regions());
      exec_.zero(outgoing_.data(), regions());
    }
    exec_.select_in_segments(alone ? layout_.used_segments() : layout_.segments(), first_.data(),
                             migration::Route<Items>{items, routes, outgoing_.data(), changed_rank_.data()});
    migration::Receive receive{};
    const int arrivals = posts ? exchange_messages(items, routes, receive) : 0;
    if (all_mapped_) await_peers();
    exec_.for_each(arrivals, receive);

    const int segments = self().layout.segments();
    exec_.for_each(segments + 1, migration::CountSegment{self()});
    exec_.exclusive_scan(self().first(), self().first(), segments + 1);
    if (!alone) publish(scanned_layout());

    exec_.for_each_in_segments(layout_.used_segments(), first_.data(), migration::Deliver<Items>{items, routes});
    receive.write = true;
    exec_.for_each(arrivals, receive);
    if (all_mapped_) await_peers();
    if (posts) quiesce();
    adopt();
  }

  /// What the last `load` or `run` delivered. The records within a segment are in no particular order.
  const RecordLayout& layout() const { return layout_; }
  const std::int32_t* first() const { return first_.data(); }
  /// The atoms' part of `first`, on the host. A lone rank's `run` does not update it.
  const std::vector<std::int32_t>& first_atom_on_host() const { return first_atom_; }
  const Word* records() const { return destinations_[world_.rank()].records; }

  /// By kind, over all ranks and all runs.
  std::vector<std::int64_t> changed_rank() {
    std::vector<std::int64_t> counts = exec_.download(changed_rank_.data(), kinds_);
    world_.reduce(counts, Reduction::sum);
    return counts;
  }

 private:
  template <class T>
  using Array = typename Exec::template Array<T>;

  migration::Destination& self() { return destinations_[world_.rank()]; }
  int regions() const { return world_.size() * kinds_; }

  void quiesce() {
    exec_.wait();
    world_.barrier();
  }

  /// A barrier in stream order, which the host does not wait for: later work sees what all ranks' earlier work wrote.
  void await_peers() { channel_->exchange(exec_.stream()); }

  /// Also the point after which all peers' atomics have landed. Returns the number of arrivals.
  template <class Items>
  int exchange_messages(const Items& items, const migration::Routes& routes, migration::Receive& receive) {
    const std::vector<std::int32_t> counted = exec_.download(outgoing_.data(), regions());
    const std::vector<std::int64_t> out(counted.begin(), counted.end()), in = world_.all_to_all(out);
    std::vector<std::int64_t> send_bytes(world_.size()), receive_bytes(world_.size()), out_word, in_word;
    std::vector<std::int32_t> in_item{0};
    for (int region = 0; region < regions(); ++region) {
      constexpr std::int64_t word_bytes = sizeof(Word);
      const int rank = region / kinds_, width = layout_.width[region % kinds_] + 1;
      out_word.push_back(send_bytes[rank] / word_bytes);
      in_word.push_back(receive_bytes[rank] / word_bytes);
      in_item.push_back(in_item.back() + static_cast<int>(in[region]));
      send_bytes[rank] += out[region] * width * word_bytes;
      receive_bytes[rank] += in[region] * width * word_bytes;
    }
    channel_->plan(send_bytes, receive_bytes);
    arrival_slot_.reserve(in_item.back());
    const migration::MessageLayout message{exec_.upload(in_item_, in_item), exec_.upload(in_word_, in_word)};
    exec_.for_each_in_segments(
        layout_.segments(), first_.data(),
        migration::Post<Items>{items, routes, channel_->outboxes(), exec_.upload(out_word_, out_word)});
    receive = {channel_->exchange(exec_.stream()),
               message,
               regions(),
               destination_table_.data() + world_.rank(),
               arrival_slot_.data(),
               false};
    return in_item.back();
  }

  RecordLayout scanned_layout() {
    RecordLayout layout = self().layout;
    const std::vector<std::int32_t> first = exec_.download(self().first(), layout.segments() + 1);
    if (!std::ranges::is_sorted(first)) throw std::overflow_error("a rank holds over 2^31 atoms and tuples");
    for (int kind = 0; kind <= kinds_; ++kind) layout.first_item[kind] = first[kind * layout.patches];
    first_atom_.assign(first.begin(), first.begin() + layout.patches + 1);
    layout.place_words();
    return layout;
  }

  /// Makes room for this rank's records, and learns where all others' go. Every rank's offsets are then final.
  void publish(const RecordLayout& layout) {
    exec_.wait();
    records_->reserve(std::max<std::size_t>(layout.words(), 1) * sizeof(Word));
    const std::vector<RecordLayout> layouts = world_.all_gather(layout);
    for (int rank = 0; rank < world_.size(); ++rank) {
      destinations_[rank].records = reinterpret_cast<Word*>(records_->of(rank));
      destinations_[rank].layout = layouts[rank];
    }
    exec_.upload(destination_table_, destinations_);
  }

  /// What was delivered becomes the source of the next run.
  void adopt() {
    layout_ = self().layout;
    tickets_.reserve(layout_.items());
    first_.reserve(layout_.segments() + 1);
    exec_.copy(first_.data(), self().first(), layout_.segments() + 1);
    if (std::exchange(repartitioned_, false)) exec_.upload(source_patch_, next_patches_);
  }

  Exec& exec_;
  const World& world_;
  int kinds_;  // of item
  std::unique_ptr<Window> counters_, records_;
  std::unique_ptr<Channel> channel_;

  std::vector<migration::Destination> destinations_;
  Array<migration::Destination> destination_table_;
  Array<Partition::Address> address_;
  std::vector<std::int32_t> next_patches_;
  bool repartitioned_ = false;
  bool all_mapped_ = false;  // there are several ranks, and no item travels by message

  RecordLayout layout_{};
  std::vector<std::int32_t> first_atom_;
  Array<std::int32_t> first_, source_patch_;
  Array<migration::Ticket> tickets_;
  Array<std::int32_t> outgoing_, arrival_slot_, in_item_;
  Array<std::int64_t> out_word_, in_word_, changed_rank_;
};

}  // namespace tessera
