// Bonded forces, for one tuple in each lane.
#pragma once

#include "core/bonded.hpp"
#include "cpu/simd/force_sums.hpp"
#include "cpu/step_kernels.hpp"

namespace tessera::cpu::TESSERA_INSTRUCTION_SET {

/// Made from the four words of each lane's `Parameters`. What only decides where an energy is reported is left out.
template <class Of>
struct ParameterPack;

template <>
struct ParameterPack<Bond> {
  using Kind = Bond;
  static constexpr int urey_bradley = 0;
  Pack k, length, length_low, unused;
};

template <class Of>
requires std::derived_from<typename Of::Parameters, HarmonicAngle>
struct ParameterPack<Of> {
  using Kind = Of;
  Pack k, cos_rest, sin_rest, unused;
};

template <>
struct ParameterPack<ModifiedExclusion> {
  using Kind = ModifiedExclusion;
  Pack coulomb, c6, c12, unused;
};

/// The lanes' series are copied side by side, and the shorter ones filled up with zeros.
template <>
struct ParameterPack<Dihedral> {
  using Kind = Dihedral;
  static constexpr int first_coefficient = 0, improper = 0;
  static constexpr float constant = 0;
  int order = 0;
  Pack coefficients[2 * Dihedral::max_periodicity];

  TESSERA_INLINE ParameterPack(const FourPacks& words, const float* table) {
    static constexpr float zeros[2] = {};
    const auto orders = Ints(words.y.lanes), first = Ints(words.z.lanes);
    for (Pack* next = coefficients; lane_bits(Mask(orders > order)) != 0; ++order) {
      const TwoPacks term =
          gather_twos([&](int lane) { return orders[lane] > order ? table + first[lane] + 2 * order : zeros; });
      *next++ = term.first;
      *next++ = term.second;
    }
  }
};

/// Lanes from `count` on repeat a tuple, and add nothing.
template <class Kind>
TESSERA_INLINE void add_row_of_tuples(const TupleTask& task, const Word* const (&tuples)[width], int count) {
  constexpr int arity = Kind::arity;
  static_assert(sizeof(typename Kind::Parameters) == sizeof(Four));
  const auto atom = [&](int lane, int k) { return AtomRef{tuples[lane][k]}; };
  const auto positions = [&](int k) {
    return gather_fours([&](int lane) { return task.particles + atom(lane, k).atom(); });
  };
  const Triangular<Pack> nm = broadcast(task.nm);
  const FourPacks origin = positions(0);
  Vec3<Pack> x[arity], f[arity];
  x[0] = broadcast(Float3{});
  TESSERA_UNROLL
  for (int k = 1; k < arity; ++k) {
    const FourPacks at = positions(k);
    x[k] = nm({counts_between(origin.x, at.x), counts_between(origin.y, at.y), counts_between(origin.z, at.z)});
  }

  const FourPacks words = gather_fours([&](int lane) { return task.tables->of<Kind>() + tuples[lane][arity]; });
  const auto no_energy = [](term::Index, Pack) {};
  if constexpr (std::same_as<Kind, Dihedral>) {
    const ParameterPack<Kind> series(words, task.tables->coefficients);
    tuple_forces(series, series.coefficients, x, f, no_energy);
  } else {
    tuple_forces(ParameterPack<Kind>{words.x, words.y, words.z, words.w}, nullptr, x, f, no_energy);
  }

  const Mask counted(lane_numbers() < count);
  const auto quanta = [&](Pack force) { return select(counted, Pack(quanta_per_force) * force, Pack(0.0F)); };
  for (int k = 0; k < arity; ++k) {
    add_rounded(
        {quanta(f[k].x), quanta(f[k].y), quanta(f[k].z)},
        [&](int lane) { return task.sums + (atom(lane, k).atom() + task.offsets[atom(lane, k).corner()]); },
        [&](int lane, const Float3& large) { add_large_force(*task.owner, atom(lane, k), large); }, task.limit);
  }
}

template <class Kind>
[[gnu::flatten]] void add_tuples(const TupleTask& shared_task) {
  const TupleTask task = shared_task;  // no store of a force changes this copy
  const Word* next = task.tuples;
  const Word* const end = next + std::ptrdiff_t{task.count} * (Kind::arity + 1);
  while (next < end) {
    const Word* tuples[width];
    int count = 0;
    for (; count < width && next < end; next += Kind::arity + 1) {
      if (next[Kind::arity] != TupleView::broken) tuples[count++] = next;
    }
    if (count == 0) return;
    for (int lane = count; lane < width; ++lane) tuples[lane] = tuples[0];
    add_row_of_tuples<Kind>(task, tuples, count);
  }
}

template <class Kind>
consteval auto tuple_loop() -> void (*)(const TupleTask&) {
  if constexpr (has_vector_loop<Kind>) return add_tuples<Kind>;
  return nullptr;
}

}  // namespace tessera::cpu::TESSERA_INSTRUCTION_SET
