// One block per patch, or several if the patches are few. Forces on the atoms of its eight corners gather in shared
// memory, which spares global memory nine atomic additions in ten.
#include <algorithm>

#include "domain/forces/tuple_forces.hpp"
#include "gpu/bonded/tuples.cuh"
#include "gpu/executor/warp.cuh"

namespace tessera::gpu {
namespace {

constexpr int threads = 256;

/// The kinds of the common atomistic force fields. A system that has no others gets a kernel without the others'
/// formulas, so that they cost it neither registers nor loads.
template <class Kind>
constexpr bool is_usual = std::same_as<Kind, Bond> || std::same_as<Kind, Angle> || std::same_as<Kind, Dihedral> ||
                          std::same_as<Kind, Improper> || std::same_as<Kind, CrossTerm> || std::same_as<Kind, Pair14> ||
                          std::same_as<Kind, Exclusion>;

template <class... Forms>
bool has_only_usual(const FormKinds& kinds, FormList<Forms...> /*all*/) {
  const bool usual[] = {is_usual<Forms>...};
  for (std::size_t number = 0; number < sizeof...(Forms); ++number) {
    if (kinds.of_form[number] != 0 && !usual[number]) return false;
  }
  return true;
}

/// `for_each_bonded_kind`, for the usual kinds or for those that the system has.
template <bool OnlyUsual, class Visitor>
__device__ __forceinline__ void for_each_kind(const TupleInputs& s, const Visitor& visit) {
  for_each_bonded_kind(s, [&]<class Kind>(Kind, [[maybe_unused]] int kind) {
    if constexpr (!OnlyUsual || is_usual<Kind>) {
      if (OnlyUsual || kind != 0) visit(Kind{}, kind);
    }
  });
}

__device__ __noinline__ void carry_over(const Forces& forces, int atom, Long3 quanta) { forces.add_wide(atom, quanta); }

/// With `Tallied` it also sums the energies and the virial, and can use the wide force sums.
template <bool Tallied, bool OnlyUsual>
__global__ void __launch_bounds__(threads, Tallied ? 2 : 4)
    add_tuple_forces(const __grid_constant__ TupleInputs s, int capacity, int most_parts) {
  extern __shared__ std::int32_t sums[];
  __shared__ int first_slot[corners + 1], slot_less_atom[corners];
  const int patch = blockIdx.x % s.inputs.patches, part = blockIdx.x / s.inputs.patches;
  int tuples = 0;
  for_each_kind<OnlyUsual>(s, [&]<class Kind>(Kind, int kind) {
    const auto [begin, end] = s.items<Kind>(kind, patch);
    tuples += end - begin;
  });
  const int parts = min(most_parts, divide_up(tuples, threads));
  if (part >= parts) return;

  if (const int corner = threadIdx.x; corner < warp_size) {
    const int holder = s.inputs.patch[patch].shell[shell_of_corner(corner % corners)];
    const int first = s.inputs.first_atom[holder], size = s.inputs.first_atom[holder + 1] - first;
    const int end = warp_sum_before(size) + size;
    if (corner == 0) first_slot[0] = 0;
    if (corner < corners) {
      first_slot[corner + 1] = min(end, capacity);
      slot_less_atom[corner] = end - size - first;
    }
  }
  for (int k = threadIdx.x; k < 3 * capacity / 4; k += threads) reinterpret_cast<int4*>(sums)[k] = {};
  __syncthreads();

  const Triangular<float> nm = s.inputs.matrices->nm;
  let_next_kernels_start();
  EvaluationTally tally{s.inputs.sums};
  const auto add_force = [&](AtomRef ref, const Float3& quanta) {
    if (!is_narrow(quanta)) [[unlikely]] {
      return s.inputs.forces.spill(ref.atom(), quanta);
    }
    const Int3 rounded{round_to_int(quanta.x), round_to_int(quanta.y), round_to_int(quanta.z)};
    const int slot = ref.atom() + slot_less_atom[ref.corner()];
    if (slot >= capacity) {
      return Tallied ? s.inputs.forces.add(ref.atom(), quanta) : s.inputs.forces.add_narrow(ref.atom(), rounded);
    }
    if constexpr (Tallied) {
      const Long3 lost{add_and_carry(sums + 3 * slot, rounded.x), add_and_carry(sums + 3 * slot + 1, rounded.y),
                       add_and_carry(sums + 3 * slot + 2, rounded.z)};
      if ((lost.x | lost.y | lost.z) != 0) carry_over(s.inputs.forces, ref.atom(), lost);
    } else {
      atomicAdd(sums + 3 * slot, rounded.x);
      atomicAdd(sums + 3 * slot + 1, rounded.y);
      atomicAdd(sums + 3 * slot + 2, rounded.z);
    }
  };
  // Each kind of tuple starts at the warp where the one before ended, which spreads short lists over the patch's
  // blocks.
  const int team = parts * threads;
  int place = part * threads + threadIdx.x;
  for_each_kind<OnlyUsual>(s, [&]<class Kind>(Kind, int kind) {
    const auto [begin, end] = s.items<Kind>(kind, patch);
    int item = begin + place;
    for (; item < end; item += team) add_tuple<Kind, Tallied>(s, nm, kind, item, tally, add_force);
    place = item - begin - divide_up(end - begin, warp_size) * warp_size;
    place += place < 0 ? team : 0;
  });
  __syncthreads();
  if constexpr (Tallied) tally.flush();

  int corner = 0;
  for (int slot = threadIdx.x; slot < first_slot[corners]; slot += threads) {
    const Int3 sum{sums[3 * slot], sums[3 * slot + 1], sums[3 * slot + 2]};
    if ((sum.x | sum.y | sum.z) == 0) continue;
    while (slot >= first_slot[corner + 1]) ++corner;
    if (Tallied && s.inputs.forces.is_exact()) {
      s.inputs.forces.add_wide(slot - slot_less_atom[corner], vec_cast<std::int64_t>(sum));
    } else {
      s.inputs.forces.add_narrow(slot - slot_less_atom[corner], sum);
    }
  }
}

}  // namespace

void Tuples::add_forces(const TupleInputs& s, Wanted wanted) {
  if (s.tuples.layout.items() == s.tuples.layout.atoms()) return;
  // Atoms past the capacity, in crowded patches, get their forces straight in global memory.
  const int capacity = std::clamp(s.inputs.home_atoms / s.inputs.patches * (corners + 1), 1024, 3072) / 4 * 4;
  const bool tallied = wanted != Wanted::forces || s.inputs.forces.is_exact();
  constexpr int finest = 16;
  const int parts = std::clamp(device_.properties().multiProcessorCount / (2 * s.inputs.patches), 1, finest);
  const auto usual = tallied ? add_tuple_forces<true, true> : add_tuple_forces<false, true>;
  const auto general = tallied ? add_tuple_forces<true, false> : add_tuple_forces<false, false>;
  device_.launch(has_only_usual(s.kinds, AllForms{}) ? usual : general, s.inputs.patches * parts, threads,
                 capacity * sizeof(Int3), s, capacity, parts);
}

}  // namespace tessera::gpu
