#include <algorithm>
#include <bit>

#include "cpu/hippo/batch.hpp"
#include "cpu/hippo/tiles.hpp"

namespace tessera::cpu {
namespace {

using hippo::tile_height;

/// Collects a cluster's pairs into batches, and adds up what they give each atom before that is shared.
template <class Pass>
class ClusterWork {
 public:
  ClusterWork(const HippoKernels& kernels, const Pass& pass, hippo::OwnTally* tally)
      : kernels_(kernels), pass_(pass), tally_(tally) {}

  void run(const hippo::TileCluster& cluster, const hippo::TileEntry* entries) {
    for (int k = 0; k < cluster.entries; ++k) {
      for (unsigned partners = entries[k].partners(); partners != 0; partners &= partners - 1) {
        place_[batch_.count] = std::countr_zero(partners);
        batch_.atom[0][batch_.count] = cluster.atom[place_[batch_.count]];
        batch_.atom[1][batch_.count] = entries[k].atom();
        if (++batch_.count == PairBatch::capacity) finish_batch();
      }
    }
    if (batch_.count > 0) finish_batch();
    for (int i = 0; i < tile_height && cluster.atom[i] >= 0; ++i) hand_over(own_[i], cluster.atom[i]);
  }

 private:
  using Sums = Fraction[Pass::vectors];  // unsigned, since they may wrap

  void finish_batch() {
    for (auto& atoms : batch_.atom) std::fill(atoms + batch_.count, std::end(atoms), atoms[batch_.count - 1]);
    kernels_.run(pass_, batch_);
    Sums other{};
    for (int k = 0; k < batch_.count; ++k) {
      add(k, other);
      if (k + 1 == batch_.count || batch_.atom[1][k + 1] != batch_.atom[1][k]) hand_over(other, batch_.atom[1][k]);
    }
    batch_.count = 0;
  }

  TESSERA_INLINE void add(int k, Sums& other) {
    const auto vector = [k](const auto& columns) { return Float3{columns[0][k], columns[1][k], columns[2][k]}; };
    hippo::Effect<float, Pass::vectors> effect{};
    TESSERA_UNROLL
    for (int v = 0; v < Pass::vectors; ++v) {
      effect.on[0][v] = vector(batch_.on[0][v]);
      effect.on[1][v] = vector(batch_.on[1][v]);
    }
    if (Pass::has_energy && tally_ != nullptr) {
      for (int part = 0; part < hippo::part::count; ++part) effect.energy[part] = batch_.energy[part][k];
      tally_effect(effect, vector(batch_.offset), *tally_);
    }
    if (!is_narrow(effect, pass_.sums(0))) [[unlikely]] {
      return add_effect(pass_, batch_.atom[0][k], batch_.atom[1][k], effect);
    }
    TESSERA_UNROLL
    for (int v = 0; v < Pass::vectors; ++v) {
      own_[place_[k]][v] += vec_cast<std::uint32_t>(hippo::rounded(effect.on[0][v]));
      other[v] += vec_cast<std::uint32_t>(hippo::rounded(effect.on[1][v]));
    }
  }

  TESSERA_INLINE void hand_over(Sums& sums, int atom) const {
    TESSERA_UNROLL
    for (int v = 0; v < Pass::vectors; ++v) {
      pass_.sums(v).add_narrow(atom, vec_cast<std::int32_t>(std::exchange(sums[v], {})));
    }
  }

  PairBatch batch_;
  const HippoKernels& kernels_;
  const Pass& pass_;
  hippo::OwnTally* tally_;
  int place_[PairBatch::capacity];  // of each pair's first atom in the cluster
  Sums own_[tile_height] = {};
};

}  // namespace

template <class Pass>
void TileLoops::add_tiles(Host& host, const hippo::TileView& tiles, const Pass& pass, ExactSum* sums) {
#pragma omp parallel
  {
    hippo::OwnTally tally{sums};
    ClusterWork<Pass> work(TESSERA_KERNELS(host.instructions, hippo_kernels), pass, sums != nullptr ? &tally : nullptr);
#pragma omp for schedule(dynamic, 2) nowait
    for (int k = 0; k < tiles.clusters; ++k) work.run(tiles.cluster[k], tiles.entry + tiles.cluster[k].first);
    tally.flush();
  }
}

template void TileLoops::add_tiles(Host&, const hippo::TileView&, const hippo::DirectPass&, ExactSum*);
template void TileLoops::add_tiles(Host&, const hippo::TileView&, const hippo::MutualPass&, ExactSum*);
template void TileLoops::add_tiles(Host&, const hippo::TileView&, const hippo::ForcePass&, ExactSum*);

}  // namespace tessera::cpu
