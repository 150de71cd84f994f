// The kernels of `ClientMessages`. Each record names its entry in the client's list, so the root keeps no tables of who
// holds which atom.
#pragma once

#include "core/numeric/atomic.hpp"
#include "core/numeric/search.hpp"
#include "domain/clients/exchange_steps.hpp"

namespace tessera::message_steps {

struct List {
  const std::int32_t* ids;
  int size;
};

/// In bytes: in a message to the root, and in its answer.
struct Offset {
  std::int64_t up, down;
};

/// The entries of a list that this rank holds.
struct Held {
  const std::int32_t *ids = nullptr, *entries = nullptr;
  int count = 0;
  Offset offset{};
};

struct ReadRecord {
  Unwrapped position;
  Float3 velocity;
  std::int32_t entry;
};

struct ForceRecord {
  Float3 force;
  std::int32_t entry;  // negative if this rank does not have the force at this step
};

struct Sender {
  Offset offset;
  std::int32_t first;  // the number of records from lower ranks
};

/// The root's view of one list's records from all ranks.
struct Senders {
  const Sender* by_rank;
  int ranks, count;

  TESSERA_INLINE int rank_of(int i) const {
    return last_at_most(ranks, i, [&](int rank) { return by_rank[rank].first; });
  }
  template <class Record>
  TESSERA_INLINE Record record(const Inbox& inbox, int i) const {
    const int rank = rank_of(i);
    const Sender sender = by_rank[rank];
    return reinterpret_cast<const Record*>(inbox.from<std::byte>(rank) + sender.offset.up)[i - sender.first];
  }
};

/// For one step after a migration, an atom's total force is still on the rank that had the atom before.
struct FindHeld {
  AtomView atoms;
  const std::int32_t* ids;
  const previous::Header* kept;  // null unless the list is that of total forces
  std::int32_t *entries, *count;

  TESSERA_INLINE void operator()(int entry) const {
    const std::int32_t id = ids[entry];
    if (id < 0) return;  // a fixed atom, which no force moves
    if (find_owned(atoms.index, atoms.identity, atoms.home_atoms, id) >= 0 || (kept != nullptr && kept->holds(id))) {
      entries[atomic_increment(count)] = entry;
    }
  }
};

struct SendValues {
  AtomView atoms;
  Held read, total, pushed;
  const previous::Header* kept;
  int steps_on;
  std::byte* const* outboxes;

  TESSERA_INLINE void operator()(int i) const {
    std::byte* const message = outboxes[0];
    if (i < read.count) {
      const std::int32_t entry = read.entries[i];
      const int atom = atoms.index.find(read.ids[entry], atoms.identity);
      reinterpret_cast<ReadRecord*>(message + read.offset.up)[i] = {
          unwrapped(atoms.particle[atom].position, atoms.anchor[atom]), atoms.velocity[atom].value, entry};
    }
    if (i < total.count) {
      const std::int32_t entry = total.entries[i], id = total.ids[entry];
      const bool has_force = kept->serves(*atoms.faults.clock + steps_on) && kept->holds(id);
      reinterpret_cast<ForceRecord*>(message + total.offset.up)[i] =
          has_force ? ForceRecord{kept->of(id), entry} : ForceRecord{{}, -1};
    }
    if (i < pushed.count) reinterpret_cast<std::int32_t*>(message + pushed.offset.up)[i] = pushed.entries[i];
  }
};

struct TakeValues {
  const CellMatrices* matrices;
  Vec3<bool> open;
  exchange_steps::ClientBuffers buffers;
  Senders read, total;
  Inbox inbox;

  TESSERA_INLINE void operator()(int i) const {
    if (i < read.count) {
      const ReadRecord record = read.record<ReadRecord>(inbox, i);
      buffers.write(record.entry, matrices->cell, open, record.position, record.velocity);
    }
    if (i < total.count) {
      const ForceRecord record = total.record<ForceRecord>(inbox, i);
      if (record.entry >= 0) buffers.total_forces[record.entry] = vec_cast<double>(record.force);
    }
  }
};

/// Sends forces in quanta. `Deliver` reports those that cannot be used.
struct Answer {
  static constexpr bool starts_in_turn = true;  // it follows the clients' own work
  const Double3* forces;
  Senders pushed;
  Inbox inbox;
  std::byte* const* outboxes;

  TESSERA_INLINE void operator()(int i) const {
    const int rank = pushed.rank_of(i);
    const Sender to = pushed.by_rank[rank];
    const Double3 force = forces[pushed.record<std::int32_t>(inbox, i)];
    reinterpret_cast<Float3*>(outboxes[rank] + to.offset.down)[i - to.first] =
        exchange_steps::is_usable(norm2(force)) ? exchange_steps::in_quanta(force) : Float3{};
  }
};

struct Push {
  AtomView atoms;
  Held pushed;
  Inbox inbox;
  float forces;  // that this rank gets from all clients

  TESSERA_INLINE void operator()(int i) const {
    const int atom = atoms.index.find(pushed.ids[pushed.entries[i]], atoms.identity);
    const auto* quanta = reinterpret_cast<const Float3*>(inbox.from<std::byte>(0) + pushed.offset.down);
    atoms.forces.add_one_of(forces, atom, quanta[i]);
  }
};

}  // namespace tessera::message_steps
