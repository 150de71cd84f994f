// The perturbed pairs and terms, as items of one loop. They hand their results to a sink; see sinks.hpp.
#pragma once

#include "core/bonded/perturbed.hpp"
#include "domain/alchemy/waves.hpp"

namespace tessera::alchemy {

/// The region in which an atom may be within the cutoff of some consecutive perturbed atoms.
struct alignas(16) Surroundings {
  static constexpr int atoms = 32;  // one bit each in a word

  Fraction centre;
  Float3 reach;  // in counts

  TESSERA_INLINE bool holds(const Fraction& position) const {
    const Float3 d = vec_cast<float>(difference(position, centre));
    return std::abs(d.x) <= reach.x && std::abs(d.y) <= reach.y && std::abs(d.z) <= reach.z;
  }
};

struct Items {
  Members members;
  PerturbedPairLaw law;
  const LjPair* lj;  // by pair of types, and never scaled
  const float* c4;   // likewise, as in `PairEnd`; null without 12-6-4 ions
  int lj_types;
  const std::uint32_t* exclusions;
  const Term* terms;
  const Pair* pairs;
  int term_count, pair_count;
  Waves waves;
  Surroundings* surroundings;  // null in a system so small that it is quicker to try all pairs
  // The owned atoms.
  int home_atoms;
  const Identity* identity;
  const PairAtom* by_species;

  /// Without LJ-PME and 12-6-4 ions. A sink that says so leaves their code out of the kernel.
  bool is_usual() const { return members.roots == nullptr && c4 == nullptr; }

  TESSERA_INLINE int regions() const { return divide_up(members.perturbed, Surroundings::atoms); }
  /// The items that involve members alone, and that every rank has.
  TESSERA_INLINE int member_items() const { return term_count + pair_count + members.perturbed * members.count; }

  /// The items of all meshes: one for each wave, and one for each member whose source may change.
  TESSERA_INLINE int wave_items() const { return (members.roots != nullptr ? 2 : 1) * waves.count; }
  TESSERA_INLINE int source_items() const {
    return waves.count > 0 ? Charges::changing(members) + DispersionRoots::changing(members) : 0;
  }

  /// These call `visit` with such an item's kind of sources, and its wave or member.
  template <bool Usual, class Visit>
  TESSERA_INLINE void visit_wave(int item, const Visit& visit) const {
    Usual || item < waves.count ? visit(Charges{}, item) : visit(DispersionRoots{}, item - waves.count);
  }
  template <bool Usual, class Visit>
  TESSERA_INLINE void visit_source(int item, const Visit& visit) const {
    Usual || item < members.charged ? visit(Charges{}, item) : visit(DispersionRoots{}, item - members.charged);
  }

  /// Precedes `near_members`.
  TESSERA_INLINE void enclose(int region) const {
    const int first = region * Surroundings::atoms, end = lesser(first + Surroundings::atoms, members.perturbed);
    const Fraction origin = members.fraction(first);
    Int3 low{}, high{};
    for (int member = first + 1; member < end; ++member) {
      const Int3 d = difference(members.fraction(member), origin);
      TESSERA_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        low[axis] = lesser(low[axis], d[axis]);
        high[axis] = greater(high[axis], d[axis]);
      }
    }
    const Int3 middle{low.x / 2 + high.x / 2, low.y / 2 + high.y / 2, low.z / 2 + high.z / 2};
    const Float3 reach = 1.001F * mul_add(0.5F, vec_cast<float>(high) - vec_cast<float>(low), cutoff_in_counts());
    surroundings[region] = {origin + vec_cast<std::uint32_t>(middle),
                            has_cutoff() ? reach : Float3{0x1p32F, 0x1p32F, 0x1p32F}};
  }

  template <class Sink>
  TESSERA_INLINE void visit_members(int item, const Point& at, Sink& sink) const {
    if (item < term_count) return visit_term(terms[item], at, sink);
    item -= term_count;
    if (item < pair_count) return visit_pair(pairs[item], at, sink);
    item -= pair_count;
    if (const int i = item / members.count, j = item % members.count; j >= i) visit_nonbonded(i, j, item, at, sink);
  }

  /// A bit for each perturbed atom of a region that is within the cutoff of an owned atom. None for a member.
  TESSERA_INLINE std::uint32_t near_members(int atom, int region) const {
    constexpr int batch = 8;  // of positions that are loaded together
    const Fraction position = members.particle[atom].position;
    if (surroundings != nullptr && !surroundings[region].holds(position)) return 0;
    const Images images = images_in_reach();
    const int first = region * Surroundings::atoms, count = lesser(Surroundings::atoms, members.perturbed - first);
    std::uint32_t near = 0;
    for (int start = 0; start < count; start += batch) {
      Fraction others[batch];
      TESSERA_UNROLL
      for (int k = 0; k < batch; ++k) others[k] = members.fraction(first + lesser(start + k, count - 1));
      TESSERA_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (norm2(images.shortest(others[k], position)) < 1 || !has_cutoff()) near |= 1U << (start + k);
      }
    }
    return near == 0 || by_species[identity[atom].species].is_member ? 0 : near & (~0U >> (32 - count));
  }

  /// The pair of an owned atom with a perturbed one that is near it.
  template <class Sink>
  TESSERA_INLINE void visit_near(int atom, int member, const Point& at, Sink& sink) const {
    const PairAtom own = by_species[identity[atom].species], other = members.atoms[member];
    const Float3 d = images_in_reach().shortest(members.fraction(member), members.particle[atom].position);
    const MixedPair pair = mix<Sink::is_usual>(PerturbedPair(law, norm2(d), false), other, own, false, at);
    const float tempering = (own.is_tempered ? at.root : 1) * (other.is_tempered ? at.root : 1);
    const Float3 quanta = (tempering * pair.force_over_r) * d;
    sink.add_pair(pair, tempering * law.parameters.energy_unit, d, false);
    sink.push_from_outside(member, quanta);
    sink.push_atom(atom, -quanta);
  }

 private:
  TESSERA_INLINE bool has_cutoff() const { return law.electrostatics != Electrostatics::direct; }

  /// How far the cutoff can reach along each edge.
  TESSERA_INLINE Float3 cutoff_in_counts() const {
    const Triangular<float> c = members.matrices->counts;
    return law.parameters.cutoff * Float3{norm(Float3{c.ax, c.bx, c.cx}), norm(Float3{0, c.by, c.cy}), c.cz};
  }

  struct Images {
    Triangular<float> cutoffs;
    Float3 reach;
    /// In a cell under two cutoffs thick, the image within the cutoff may lie over half an edge away.
    bool is_thin;

    /// `to` less `from`, in cutoffs.
    TESSERA_INLINE Float3 shortest(const Fraction& to, const Fraction& from) const {
      const Float3 counts = vec_cast<float>(difference(to, from));
      Float3 best = cutoffs(counts), beyond;
      if (!is_thin) return best;
      int doubtful = 0;  // a bit for each axis
      TESSERA_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        beyond[axis] = counts[axis] - std::copysign(0x1p32F, counts[axis]);
        doubtful |= std::abs(beyond[axis]) < reach[axis] ? 1 << axis : 0;
      }
      for (int n = doubtful; n != 0; n = (n - 1) & doubtful) {
        const Float3 d = cutoffs({(n & 1) != 0 ? beyond.x : counts.x, (n & 2) != 0 ? beyond.y : counts.y,
                                  (n & 4) != 0 ? beyond.z : counts.z});
        if (norm2(d) < norm2(best)) best = d;
      }
      return best;
    }
  };

  TESSERA_INLINE Images images_in_reach() const {
    const Float3 reach = cutoff_in_counts();
    return {members.matrices->cutoffs, reach, has_cutoff() && greater(reach.x, greater(reach.y, reach.z)) > 0x1p31F};
  }

  template <bool Usual>
  TESSERA_INLINE MixedPair mix(const PerturbedPair& geometry, const PairAtom& a, const PairAtom& b, bool is_excluded,
                               const Point& at) const {
    const auto end = [&](int state) {
      const int types = a.lj_type[state] * lj_types + b.lj_type[state];
      return PairEnd{a.charge[state] * b.charge[state], !Usual && c4 != nullptr ? c4[types] : 0, lj[types]};
    };
    const PairEnd ends[2] = {end(0), end(1)};
    MixedPair pair =
        is_excluded ? geometry.excluded(at.coulomb, ends) : geometry.included(at.coulomb, at.lj, ends, true);
    if (!Usual && members.roots != nullptr) {
      const auto mean = [&](int state) { return members.roots[a.lj_type[state]] * members.roots[b.lj_type[state]]; };
      geometry.undo_dispersion_mesh(at.lj, mean(0), mean(1), is_excluded, pair);
    }
    return pair;
  }

  /// Member j less member i, in cutoffs.
  TESSERA_INLINE Float3 apart(int i, int j) const {
    return (1 / law.parameters.cutoff) * vec_cast<float>(members.between(i, j));
  }

  template <class Sink>
  TESSERA_INLINE void visit_nonbonded(int i, int j, int bit, const Point& at, Sink& sink) const {
    const Float3 d = apart(i, j);
    const PerturbedPair geometry(law, norm2(d), false);
    const bool is_excluded = i == j || (exclusions[bit / 32] >> bit % 32 & 1) != 0;
    const MixedPair pair = mix<Sink::is_usual>(geometry, members.atoms[i], members.atoms[j], is_excluded, at);
    const float tempering = members.tempering(i, at) * members.tempering(j, at);
    const float unit = (i == j ? 0.5F : 1) * law.parameters.energy_unit;
    sink.add_pair(pair, tempering * unit, d, false);
    float force_over_r = tempering * pair.force_over_r;
    // The mesh's potential takes the place of the Gaussian's.
    const auto add_missing = [&]<class Sources>(Sources of) {
      if (j >= Sources::changing(members) || waves.count == 0) return;
      const PairTerm<float> undone = Sources::undone(geometry);
      const PairTerm<float> smooth =
          Sources::smoothed(norm2(d), waves.alpha(*members.matrices) * law.parameters.cutoff);
      const float product = -Sources::change(members, i, at) * Sources::change(members, j, at);
      const float missing = product * (undone.force_over_r + smooth.force_over_r);
      Symmetric<float> virial{};
      add_outer(virial, (unit * missing) * d, d);
      sink.add_missing(of, unit * product * (undone.energy + smooth.energy), virial, at);
      force_over_r = mul_add(Sources::missing_share(at), missing, force_over_r);
    };
    add_missing(Charges{});
    if (!Sink::is_usual) add_missing(DispersionRoots{});
    push_apart(i, j, force_over_r * d, sink);
  }

  template <class Sink>
  TESSERA_INLINE void visit_pair(const Pair& pair, const Point& at, Sink& sink) const {
    const int i = pair.atoms[0], j = pair.atoms[1];
    const Float3 d = apart(i, j);
    const MixedPair mixed =
        PerturbedPair(law, norm2(d), true).included(at.coulomb, at.lj, pair.ends, pair.has_soft_core);
    const float tempering = members.tempering(i, at) * members.tempering(j, at);
    sink.add_pair(mixed, tempering * law.parameters.energy_unit, d, true);
    push_apart(i, j, (tempering * mixed.force_over_r) * d, sink);
  }

  template <class Sink>
  TESSERA_INLINE static void push_apart(int i, int j, const Float3& quanta, Sink& sink) {
    if (quanta.x == 0 && quanta.y == 0 && quanta.z == 0) return;
    sink.push_member(i, -quanta);
    sink.push_member(j, quanta);
  }

  template <class Sink>
  TESSERA_INLINE void visit_term(const Term& term, const Point& at, Sink& sink) const {
    Double3 x[4]{};
    for (int k = 1; k < term.arity; ++k) x[k] = x[k - 1] + members.between(term.atoms[k - 1], term.atoms[k]);
    const double tempering = term.tempering == 0 ? 1 : term.tempering == 1 ? at.root : at.root * at.root;
    sink.add_term(term, at.lambdas[term.law.component], tempering, x);
  }
};

}  // namespace tessera::alchemy
