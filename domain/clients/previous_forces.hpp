// The total forces of the last step. They stay on the rank that had the atom then, with a copy of its atom index, so a
// migration need not move them and a client may ask for any atom's afterwards.
#pragma once

#include <bit>
#include <cstring>
#include <numeric>

#include "domain/atoms/copy_list.hpp"
#include "domain/atoms/group_access.hpp"
#include "domain/clients/client_exchange.hpp"

namespace tessera {
namespace previous {

/// It lives in back-end memory, because only the device knows whether a step was halted and must leave it unchanged.
struct Header {
  std::int64_t next_step;  // the step that may read the forces; zero if none were kept
  AtomIndex index;
  Identity* identity;
  Float3* force;
  int home_atoms;

  TESSERA_INLINE bool serves(std::int64_t step) const { return step > 0 && next_step == step; }
  TESSERA_INLINE bool holds(std::int32_t id) const {
    return next_step != 0 && find_owned(index, identity, home_atoms, id) >= 0;
  }
  /// Zero for another rank's atom.
  TESSERA_INLINE Float3 of(std::int32_t id) const {
    const int atom = find_owned(index, identity, home_atoms, id);
    return atom < 0 ? Float3{} : force[atom];
  }
};

struct CopyIndex {
  AtomIndex index;
  const Identity* identity;
  Header to;
  const std::int32_t* halted;

  TESSERA_INLINE void operator()(int slot) const {
    if (halted != nullptr && *halted != 0) return;
    const std::int32_t entry = to.index.slots[slot] = index.slots[slot];
    if (entry != 0) to.identity[entry - 1] = identity[entry - 1];
  }
};

struct CopyForces {
  Float3* force;
  const std::int32_t* halted;

  template <class G>
  TESSERA_INLINE void operator()(const AtomView& /*atoms*/, G& group) const {
    typename G::Vectors total{};
    group.read_forces(total);
    if (halted != nullptr && *halted != 0) return;
    group.each([&](int k) { force[group.atom(k)] = total[k]; });
    for (int s = 0; s < group.sites(); ++s) force[group.site_atom(s)] = {};
  }
};

struct SetHeader {
  Header* header;
  Header value;  // its step counts from the clock
  const std::int64_t* clock;
  const std::int32_t* halted;

  TESSERA_INLINE void operator()(int /*item*/) const {
    if (halted != nullptr && *halted != 0) return;
    *header = value;
    header->next_step += *clock;
  }
};

}  // namespace previous

template <class Exec>
class PreviousForceStore {
 public:
  PreviousForceStore(Exec& exec, const BackendSetup& setup) : exec_(exec), setup_(setup) {
    exec.upload(header_, std::vector<previous::Header>(1));
  }

  const previous::Header* header() const { return header_.data(); }

  /// Enqueues the copy of a step's complete forces.
  void keep(const Pass& pass) {
    const AtomView& atoms = pass.atoms;
    const std::size_t slots = std::size_t{atoms.index.mask} + 1, home = atoms.home_atoms;
    const bool grows = slots > last_.slots.capacity() || home > last_.force.capacity();
    if (grows) {
      exec_.wait();
      exec_.forget();
      last_.slots.reserve(slots);
      last_.identity.reserve(last_.slots.capacity());
      last_.force.reserve(home);
    }
    const previous::Header next = last_.header(pass.steps_on + 1, atoms.index.mask, atoms.home_atoms);
    // A rebuild can only come before the first step of a run of steps.
    if (pass.steps_on == 0 || grows) {
      exec_.for_each(static_cast<int>(slots), previous::CopyIndex{atoms.index, atoms.identity, next, pass.halted});
    }
    for_each_group(exec_, atoms, previous::CopyForces{next.force, pass.halted});
    exec_.for_each(1, previous::SetHeader{header_.data(), next, atoms.faults.clock, pass.halted});
  }

  /// Collective.
  PreviousForces gather() {
    struct Entry {
      std::int32_t id;
      Float3 force;
    };
    const previous::Header held = exec_.download(header_.data(), 1)[0];
    const std::vector<Identity> identity = exec_.download(held.identity, held.home_atoms);
    const std::vector<Float3> force = exec_.download(held.force, held.home_atoms);
    std::vector<Entry> mine(held.home_atoms);
    for (int atom = 0; atom < held.home_atoms; ++atom) mine[atom] = {identity[atom].id, force[atom]};

    PreviousForces all{held.next_step - 1};
    const auto received = setup_.world.gather_bytes(std::as_bytes(std::span(mine)));
    if (!setup_.world.is_root() || held.next_step == 0) return all;
    all.forces.resize(static_cast<std::size_t>(setup_.copies) * setup_.model.atoms());
    for (const std::vector<std::byte>& bytes : received) {
      for (std::size_t at = 0; at < bytes.size(); at += sizeof(Entry)) {
        Entry entry{};
        std::memcpy(&entry, bytes.data() + at, sizeof entry);
        all.forces[entry.id] = entry.force;
      }
    }
    return all;
  }

  /// This rank holds every atom's until the next step.
  void restore(const PreviousForces& all) {
    const auto atoms = static_cast<int>(all.forces.size());
    std::vector<std::int32_t> slots(std::bit_ceil(all.forces.size() + 1));
    std::iota(slots.begin(), slots.begin() + atoms, 1);
    std::vector<Identity> identity(atoms);
    for (int atom = 0; atom < atoms; ++atom) identity[atom].id = atom;
    exec_.upload(restored_.slots, slots);
    exec_.upload(restored_.identity, identity);
    exec_.upload(restored_.force, all.forces);
    exec_.upload(header_, {restored_.header(all.step + 1, static_cast<std::uint32_t>(slots.size() - 1), atoms)});
  }

 private:
  template <class T>
  using Array = typename Exec::template Array<T>;

  struct Storage {
    Array<std::int32_t> slots;
    Array<Identity> identity;
    Array<Float3> force;

    previous::Header header(std::int64_t next_step, std::uint32_t mask, int home_atoms) const {
      return {next_step, {slots.data(), mask}, identity.data(), force.data(), home_atoms};
    }
  };

  Exec& exec_;
  BackendSetup setup_;
  Array<previous::Header> header_;
  Storage last_, restored_;
};

}  // namespace tessera
