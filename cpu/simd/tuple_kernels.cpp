// Bonded forces, for one tuple in each lane. Compiled once per instruction set: whatever it calls must be always
// inlined or belong to that set's namespace.
#include "cpu/bonded/tuple_kernels.hpp"

#include "core/bonded/all_forms.hpp"
#include "cpu/simd/force_sums.hpp"
#include "cpu/simd/functions.hpp"

namespace tessera::cpu::TESSERA_INSTRUCTION_SET {
namespace {

/// A form's `Values` for each lane, from `first(lane)`, the address of that lane's own.
template <class Form, class Address>
TESSERA_INLINE typename Form::template Values<Pack> gather_values(Address first) {
  constexpr int fours = sizeof(ParametersOf<Form>) / sizeof(Four);
  FourPacks numbers[fours];
  TESSERA_UNROLL
  for (int n = 0; n < fours; ++n)
    numbers[n] = gather_fours([&](int lane) { return reinterpret_cast<const Four*>(first(lane)) + n; });
  return __builtin_bit_cast(typename Form::template Values<Pack>, numbers);
}

/// The lanes' series are copied side by side, and the shorter ones filled up with zeros.
struct DihedralSeries {
  static constexpr int first_coefficient = 0, improper = 0;
  static constexpr float constant = 0;
  int order = 0;
  Pack coefficients[2 * Dihedral::max_periodicity];

  TESSERA_INLINE DihedralSeries(const FourPacks& words, const float* table) {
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
  constexpr int arity = Kind::kind.arity;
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

  const auto parameters = [&](int lane) {
    return static_cast<const ParametersOf<Kind>*>(task.parameters) + tuples[lane][arity];
  };
  const auto no_energy = [](term::Index, Pack) {};
  if constexpr (std::same_as<Kind, Dihedral>) {
    const DihedralSeries series(gather_fours(parameters), task.coefficients);
    Kind::forces(series, series.coefficients, x, f, no_energy);
  } else {
    Kind::forces(gather_values<Kind>(parameters), nullptr, x, f, no_energy);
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
  const Word* const end = next + std::ptrdiff_t{task.count} * (Kind::kind.arity + 1);
  while (next < end) {
    const Word* tuples[width];
    int count = 0;
    for (; count < width && next < end; next += Kind::kind.arity + 1) {
      if (next[Kind::kind.arity] != TupleView::broken) tuples[count++] = next;
    }
    if (count == 0) return;
    for (int lane = count; lane < width; ++lane) tuples[lane] = tuples[0];
    add_row_of_tuples<Kind>(task, tuples, count);
  }
}

consteval TupleKernels make_tuple_kernels() {
  TupleKernels kernels{};
  AllForms::for_each([&]<class Form>(Form, int number) {
    if constexpr (HasVectorLoop<Form> || std::same_as<Form, Dihedral>) kernels.add_tuples[number] = add_tuples<Form>;
  });
  return kernels;
}

}  // namespace

constinit const TupleKernels tuple_kernels = make_tuple_kernels();

}  // namespace tessera::cpu::TESSERA_INSTRUCTION_SET
