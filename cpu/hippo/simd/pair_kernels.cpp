// Compiled once per instruction set. Whatever it calls must be always inlined or belong to that set's namespace.
#include "cpu/hippo/batch.hpp"
#include "cpu/simd/functions.hpp"
#include "cpu/simd/transpose.hpp"

namespace tessera::cpu::TESSERA_INSTRUCTION_SET {
namespace {

/// Reads an atom into each lane.
struct ReadLanes {
  using Real = Pack;
  const std::int32_t* atom;

  template <class Record>
  TESSERA_INLINE FourPacks fours(const Record* records) const {
    static_assert(sizeof(Record) == sizeof(Four));
    return gather_fours([&](int lane) { return records + atom[lane]; });
  }
  template <template <class> class Record>
  TESSERA_INLINE Record<Pack> operator()(const Record<float>* records) const {
    const FourPacks numbers = fours(records);
    return {numbers.x, numbers.y, numbers.z, numbers.w};
  }
};

TESSERA_INLINE void store_vector(float (&target)[3][PairBatch::capacity], int first, const Vec3<Pack>& vector) {
  store(target[0] + first, vector.x.lanes);
  store(target[1] + first, vector.y.lanes);
  store(target[2] + first, vector.z.lanes);
}

template <class Pass>
[[gnu::flatten]] void run(const Pass& pass, PairBatch& batch) {
  const hippo::Separations separations(*pass.atoms.matrices, pass.cutoff);
  for (int first = 0; first < batch.count; first += width) {
    const ReadLanes a{batch.atom[0] + first}, b{batch.atom[1] + first};
    const FourPacks from = a.fours(pass.atoms.particle), to = b.fours(pass.atoms.particle);
    const Vec3<Pack> offset = separations(
        Vec3<Pack>{counts_between(from.x, to.x), counts_between(from.y, to.y), counts_between(from.z, to.z)});
    const auto effect = pass(offset, pass.read(a), pass.read(b), {});
    TESSERA_UNROLL
    for (int v = 0; v < Pass::vectors; ++v) {
      store_vector(batch.on[0][v], first, effect.on[0][v]);
      store_vector(batch.on[1][v], first, effect.on[1][v]);
    }
    if constexpr (Pass::has_energy) {
      store_vector(batch.offset, first, offset);
      TESSERA_UNROLL
      for (int k = 0; k < hippo::part::count; ++k) store(batch.energy[k] + first, effect.energy[k].lanes);
    }
  }
}

}  // namespace

constinit const HippoKernels hippo_kernels{run, run, run};

}  // namespace tessera::cpu::TESSERA_INSTRUCTION_SET
