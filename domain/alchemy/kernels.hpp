// The loop bodies of the perturbed term.
#pragma once

#include "domain/alchemy/sinks.hpp"
#include "domain/atoms/collect.hpp"
#include "domain/atoms/copy_list.hpp"
#include "domain/bits.hpp"
#include "domain/forces/return_force.hpp"
#include "domain/mesh/mesh_potential.hpp"

namespace tessera::alchemy {

/// Runs a body with a tally, or without one at less cost.
template <class Body, bool Usual>
struct Untallied {
  static constexpr bool starts_in_turn = true;
  Body body;

  TESSERA_INLINE void operator()(int item) const { body.template run<false, Usual>(item, nullptr); }
};

template <class Body>
struct Tallied {
  Body body;

  TESSERA_INLINE void operator()(int item, EvaluationTally& tally) const {
    body.template run<true, false>(item, &tally);
  }
};

/// An owned atom and a perturbed one within the cutoff.
struct alignas(8) NearPair {
  std::int32_t atom = -1, member = 0;  // as in an empty slot
};

/// One kernel fills it and the next empties it, so that each costly pair gets a thread. Exact sums make its order free.
struct PairQueue {
  NearPair* slots;
  std::int32_t* used;
  int capacity;
};

/// What both kernels of an evaluation work with.
struct Step {
  Items all;
  const Point* at;
  Targets targets;
  PairQueue queue;
  bool is_root;  // and so reports the items that every rank has
};

/// Precedes them in a large system.
struct Enclose {
  static constexpr bool starts_in_turn = true;
  Items all;

  TESSERA_INLINE void operator()(int region) const { all.enclose(region); }
};

/// The first kernel computes the items among members, sums each wave over them, and finds the near pairs. It has all
/// the code that needs many registers, and few threads.
struct Survey : Step {
  int count() const {
    return all.member_items() + all.wave_items() + (all.regions() > 0 ? all.home_atoms * parts() : 0);
  }
  /// The threads that share an atom's regions.
  TESSERA_INLINE int parts() const { return all.surroundings != nullptr ? 1 : all.regions(); }

  template <bool WithTally, bool Usual>
  TESSERA_INLINE void run(int item, EvaluationTally* tally) const {
    ForceSink<WithTally, Usual> shared{targets, is_root ? tally : nullptr}, own{targets, tally};
    if (item < all.member_items()) return all.visit_members(item, *at, shared);
    item -= all.member_items();
    if (item < all.wave_items()) {
      return all.visit_wave<Usual>(item, [&]<class Sources>(Sources /*of*/, int wave) {
        if (Sources::missing_share(*at) == 0) return;
        all.waves.sum_wave<Sources>(wave, all.members, all.law.parameters, *at, shared);
      });
    }
    item -= all.wave_items();
    const int atom = item % all.home_atoms;
    for (int region = item / all.home_atoms; region < all.regions(); region += parts()) {
      std::uint32_t near = all.near_members(atom, region);
      if (near == 0) continue;
      for (int slot = atomic_add(queue.used, count_bits(near)); near != 0; near &= near - 1, ++slot) {
        const int member = region * Surroundings::atoms + lowest_bit(near);
        if (slot < queue.capacity) {
          queue.slots[slot] = {atom, member};
        } else {
          all.visit_near(atom, member, *at, own);
        }
      }
    }
  }
};

/// The second adds the forces of the waves and of those pairs.
struct Push : Step {
  TESSERA_INLINE int slice_items() const { return all.source_items() * (all.waves.count / Waves::slice); }
  int count() const { return slice_items() + queue.capacity; }

  template <bool WithTally, bool Usual>
  TESSERA_INLINE void run(int item, EvaluationTally* tally) const {
    ForceSink<WithTally, Usual> own{targets, tally};
    if (const int slot = item - slice_items(); slot >= 0) {
      if (slot == 0) *queue.used = 0;
      const NearPair pair = queue.slots[slot];
      if (pair.atom < 0) return;
      queue.slots[slot] = {};
      return all.visit_near(pair.atom, pair.member, *at, own);
    }
    const int first_wave = item / all.source_items() * Waves::slice;
    all.visit_source<Usual>(item % all.source_items(), [&]<class Sources>(Sources /*of*/, int member) {
      const float share = Sources::missing_share(*at);
      if (share == 0) return;
      own.push_member(member,
                      (quanta_per_force * share) * all.waves.force<Sources>(member, first_wave, all.members, *at));
    });
  }
};

struct SolvedMesh {
  MeshView view;
  double unit;             // on the mesh, of a source of one in the units of pairs
  double zero_wave_slope;  // by lambda, in kJ/mol; the mesh's potential lacks that wave
};

/// Follows an evaluation. The first state is the present one.
struct Respond {
  Items all;
  const Point* states;
  int first_state, state_count;  // of this launch, since the items of all states may outgrow 32 bits
  bool is_root;
  SolvedMesh meshes[2];  // those that have waves
  ExactSum* sums;

  TESSERA_INLINE int items_of_a_state() const { return (is_root ? all.member_items() : 0) + all.home_atoms; }
  int count() const { return all.source_items() + (is_root ? all.wave_items() : 0) + state_count * items_of_a_state(); }

  TESSERA_INLINE void operator()(int item) const {
    const int waves = is_root ? all.wave_items() : 0, once = all.source_items() + waves;
    const int state = first_state + (item < once ? 0 : (item - once) / items_of_a_state());
    if (item < once && state > 0) return;
    ResponseSink sink{state == 0};
    const Point& at = states[state];
    if (item < waves) {
      all.visit_wave<false>(item, [&]<class Sources>(Sources /*of*/, int wave) {
        all.waves.sum_wave<Sources>(wave, all.members, all.law.parameters, at, sink);
        if (wave == 0) sink.mesh_slopes[Sources::mesh] += meshes[Sources::mesh].zero_wave_slope;
      });
    } else if (item < once) {
      all.visit_source<false>(item - waves, [&]<class Sources>(Sources /*of*/, int member) {
        if (all.members.owned[member] < 0) return;
        const SolvedMesh& mesh = meshes[Sources::mesh];
        sink.mesh_slopes[Sources::mesh] = mesh.unit * Sources::change(all.members, member, at) *
                                          mesh_potential(mesh.view, all.members.fraction(member));
      });
    } else if (const int place = (item - once) % items_of_a_state(); place < all.home_atoms) {
      for (int region = 0; region < all.regions(); ++region) {
        for (std::uint32_t near = all.near_members(place, region); near != 0; near &= near - 1) {
          all.visit_near(place, region * Surroundings::atoms + lowest_bit(near), at, sink);
        }
      }
    } else {
      all.visit_members(place - all.home_atoms, at, sink);
    }
    sink.flush(sums, state);
  }
};

/// On a lone rank, after a migration.
struct FindMember {
  AtomIndex index;
  const Identity* identity;
  const std::int32_t* ids;
  std::int32_t* owned;

  TESSERA_INLINE void operator()(int member) const { owned[member] = index.find(ids[member], identity); }
};

/// A rank's share of a force, in digits of 16 bits that a sum over ranks cannot overflow.
struct ForceDigits {
  static constexpr int digits = 4, bits = 16;

  std::int32_t digit[3][digits];
  std::int32_t not_finite;
};

struct SplitShare {
  Forces shares;
  ForceDigits* out;

  TESSERA_INLINE void operator()(int member) const {
    const Long3 quanta = ReturnForce{shares}.read(member);
    ForceDigits& split = out[member];
    split.not_finite = quanta.x == ReturnForce::not_finite ? 1 : 0;
    for (int axis = 0; axis < 3; ++axis) {
      for (int k = 0; k < ForceDigits::digits; ++k) {
        const auto digit = static_cast<std::int32_t>(quanta[axis] >> ForceDigits::bits * k);
        split.digit[axis][k] = k + 1 < ForceDigits::digits ? digit & 0xFFFF : digit;
      }
    }
  }
};

struct AddShares {
  const ForceDigits* sums;
  Targets targets;

  TESSERA_INLINE void operator()(int member) const {
    if (targets.owned[member] < 0) return;
    const ForceDigits& sum = sums[member];
    Long3 quanta{};
    bool is_finite = sum.not_finite == 0;
    for (int axis = 0; axis < 3; ++axis) {
      is_finite = is_finite && std::abs(sum.digit[axis][ForceDigits::digits - 1]) < 1 << 14;
      for (int k = 0; k < ForceDigits::digits && is_finite; ++k) {
        quanta[axis] += sum.digit[axis][k] * (std::int64_t{1} << ForceDigits::bits * k);
      }
    }
    ReturnForce{targets.forces}.write(targets.owned[member], is_finite ? quanta : Long3{ReturnForce::not_finite, 0, 0});
  }
};

}  // namespace tessera::alchemy
