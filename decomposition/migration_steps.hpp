// The per-item work of `Migration`, for host and device.
#pragma once

#include <cstdint>

#include "comm/transport.hpp"
#include "core/numeric/atomic.hpp"
#include "core/numeric/search.hpp"
#include "decomposition/ownership.hpp"
#include "decomposition/records.hpp"

namespace tessera::migration {

/// Where an item goes.
struct alignas(8) Ticket {
  std::int32_t patch;  // global
  /// Its number among those that stay; or the complement of its number among the arrivals, or in the outbox.
  std::int32_t slot;
};

/// A rank's counters and records as this rank addresses them. The pointers are null if they are not mapped.
struct Destination {
  std::int32_t* counters;  // three tables by segment, each with one spare entry
  Word* records;
  RecordLayout layout;

  static constexpr int tables = 3;
  TESSERA_INLINE std::int32_t* arrived() const { return counters; }
  TESSERA_INLINE std::int32_t* stayed() const { return counters + (layout.segments() + 1); }
  TESSERA_INLINE std::int32_t* first() const { return stayed() + (layout.segments() + 1); }

  TESSERA_INLINE Word* record(int kind, int patch_slot, int slot) const {
    const int segment = kind * layout.patches + patch_slot;
    return records + layout.word(kind, first()[segment] + (slot < 0 ? stayed()[segment] + ~slot : slot));
  }
};

/// A message holds, kind by kind, records that are each preceded by their patch's slot on the receiver. These tables
/// have an entry per rank and kind.
struct MessageLayout {
  const std::int32_t* first_item;  // over all messages
  const std::int64_t* first_word;  // within its message
};

struct Routes {
  int rank;
  int source_patches;
  const std::int32_t* source_patch;  // the global number of each patch that this rank owned
  const Partition::Address* address;
  const Destination* destination;  // by rank
  Ticket* ticket;                  // by item
};

/// Steps 1 to 3: finds each item's patch, numbers those that stay, and lets the others reserve slots.
template <class Items>
struct Route {
  Items items;
  Routes routes;
  std::int32_t* outgoing;      // by rank and kind, for ranks that are not mapped
  std::int64_t* changed_rank;  // by kind

  TESSERA_INLINE bool keeps(int segment, int item) const {
    const int kind = segment / routes.source_patches, source = routes.source_patch[segment % routes.source_patches];
    const int patch = items.destination(kind, item, source);
    const auto [rank, patch_slot] = routes.address[patch];
    routes.ticket[item].patch = patch;
    if (patch == source && rank == routes.rank) return true;
    const Destination& to = routes.destination[rank];
    routes.ticket[item].slot = to.counters != nullptr
                                   ? ~atomic_add_across_ranks(to.arrived() + kind * to.layout.patches + patch_slot, 1)
                                   : ~atomic_add(outgoing + rank * to.layout.kinds + kind, 1);
    if (rank != routes.rank) atomic_add(changed_rank + kind, std::int64_t{1});
    return false;
  }
  TESSERA_INLINE void place(int item, int slot) const { routes.ticket[item].slot = slot; }
  TESSERA_INLINE void finish(int segment, int count) const {
    const auto [rank, patch_slot] = routes.address[routes.source_patch[segment % routes.source_patches]];
    const Destination& to = routes.destination[rank];
    if (rank == routes.rank) to.stayed()[segment / routes.source_patches * to.layout.patches + patch_slot] = count;
  }
};

/// Writes the items that travel by message into their outboxes.
template <class Items>
struct Post {
  Items items;
  Routes routes;
  std::byte* const* outboxes;
  const std::int64_t* first_word;

  TESSERA_INLINE void operator()(int segment, int item) const {
    const Ticket ticket = routes.ticket[item];
    const auto [rank, patch_slot] = routes.address[ticket.patch];
    const Destination& to = routes.destination[rank];
    if (to.counters != nullptr) return;
    const int kind = segment / routes.source_patches;
    Word* out = reinterpret_cast<Word*>(outboxes[rank]) + first_word[rank * to.layout.kinds + kind] +
                std::int64_t{~ticket.slot} * (to.layout.width[kind] + 1);
    out[0] = patch_slot;
    items.write(kind, item, out + 1);
  }
};

/// Steps 3 and 5 for items that came by message: first they reserve slots, and later they are written to them.
struct Receive {
  Inbox inbox;
  MessageLayout message;
  int regions;
  const Destination* self;
  std::int32_t* slot;  // by arrival
  bool write;

  TESSERA_INLINE void operator()(int arrival) const {
    const int region = last_at_most(regions, arrival, [&](int k) { return message.first_item[k]; });
    const int kind = region % self->layout.kinds;
    const int width = self->layout.width[kind];
    const Word* in = inbox.from<Word>(region / self->layout.kinds) + message.first_word[region] +
                     std::int64_t{arrival - message.first_item[region]} * (width + 1);
    if (!write) {
      slot[arrival] = ~atomic_add_across_ranks(self->arrived() + kind * self->layout.patches + in[0], 1);
      return;
    }
    Word* out = self->record(kind, in[0], slot[arrival]);
    for (int k = 0; k < width; ++k) out[k] = in[k + 1];
  }
};

/// Before step 4: each segment's size. Leaves the arrival counters ready for the next migration.
struct CountSegment {
  Destination self;

  TESSERA_INLINE void operator()(int segment) const {
    self.first()[segment] = self.stayed()[segment] + self.arrived()[segment];
    self.arrived()[segment] = 0;
  }
};

/// Step 5: writes items to their slots, on this rank or straight into a peer's memory.
template <class Items>
struct Deliver {
  Items items;
  Routes routes;

  TESSERA_INLINE void operator()(int segment, int item) const {
    const Ticket ticket = routes.ticket[item];
    const auto [rank, patch_slot] = routes.address[ticket.patch];
    const Destination& to = routes.destination[rank];
    const int kind = segment / routes.source_patches;
    if (to.counters != nullptr) items.write(kind, item, to.record(kind, patch_slot, ticket.slot));
  }
};

}  // namespace tessera::migration
