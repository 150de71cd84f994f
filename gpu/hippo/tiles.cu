// A tile is a cluster of eight atoms against a row of 32. Each lane keeps one atom of the row in registers and visits
// only those of the cluster, in shared memory, that its entry names.
#include <algorithm>

#include "gpu/executor/warp.cuh"
#include "gpu/hippo/tiles.cuh"

namespace tessera::gpu {
namespace {

using hippo::TileCluster, hippo::TileEntry, hippo::TileView, hippo::tile_height;
static_assert(cluster_size == tile_height);

constexpr int finder_warps = 20;

/// `position` holds the chunk's slots, with their atoms in w. `counters` is the warp's own.
__device__ void find_cluster(const ListView& lists, const ClusterList& list, int cluster, const float4* position,
                             int* counters, TileCluster& header, TileEntry* all_entries) {
  float4 own[cluster_size];
#pragma unroll
  for (int i = 0; i < cluster_size; ++i) own[i] = position[cluster * cluster_size + i];
  const std::int64_t first = std::int64_t{list.first_row} * warp_size;
  const std::uint16_t* slots = lists.rows + first + lane_index();
  const auto for_each_entry = [&](auto visit) {
#pragma unroll 2
    for (int row = 0; row < list.rows; ++row) {
      const int slot = slots[row * warp_size];
      const float4 other = position[slot];
      unsigned partners = 0;
#pragma unroll
      for (int i = 0; i < cluster_size; ++i) {
        if (norm2(Float3{own[i].x - other.x, own[i].y - other.y, own[i].z - other.z}) < 1) partners |= 1U << i;
      }
      if (row < list.masked_rows) partners &= ~slots[(list.rows + row) * warp_size];
      if (slot / cluster_size == cluster) partners &= (1U << slot % cluster_size) - 1;
      if (partners != 0)
        visit(counters + tile_height - __popc(partners), TileEntry::of(__float_as_int(other.w), partners));
    }
    __syncwarp();
  };

  counters[lane_index()] = 0;
  __syncwarp();
  for_each_entry([](int* counter, TileEntry /*entry*/) { atomicAdd(counter, 1); });
  const int before = warp_sum_before(counters[lane_index()]);
  counters[lane_index()] = before;
  __syncwarp();
  for_each_entry([&](int* counter, TileEntry entry) { all_entries[first + atomicAdd(counter, 1)] = entry; });
  if (lane_index() < tile_height)
    header.atom[lane_index()] = __float_as_int(position[cluster * cluster_size + lane_index()].w);
  if (lane_index() == tile_height) header.first = first, header.entries = before;
}

/// One block per chunk. A cluster's entries start where its list does, and so always have room.
__global__ void __launch_bounds__(finder_warps* warp_size)
    find_in_chunk(const __grid_constant__ ForceInputs inputs, const __grid_constant__ ListView lists,
                  const TileView tiles) {
  extern __shared__ float4 position[];
  __shared__ int counters[finder_warps][warp_size];
  const Chunk chunk = lists.chunk[blockIdx.x];
  for_each_staged(inputs, chunk, lists.staged + std::size_t{blockIdx.x} * lists.slot_capacity,
                  [&](int slot, const StagedAtom& entry, const Float3& x, float /*charge*/) {
                    const float4 r = entry.atom >= 0 ? float4{x.x, x.y, x.z} : padding_position(slot);
                    position[slot] = {r.x, r.y, r.z, __int_as_float(entry.atom)};
                  });
  if (threadIdx.x == 0) {
    // A number may be skipped between two patches' clusters.
    const int patch = blockIdx.x / lists.chunks_per_patch, first = inputs.first_atom[patch],
              end = inputs.first_atom[patch + 1];
    const int past = first_cluster_of(patch, first) + divide_up(end - first, cluster_size);
    if (past < first_cluster_of(patch + 1, end)) tiles.cluster[past].entries = 0;
  }
  __syncthreads();
  for (int c = warp_index(); c < chunk.clusters; c += finder_warps) {
    const int number = chunk.first_cluster + c;
    find_cluster(lists, lists.cluster[number], c, position, counters[warp_index()], tiles.cluster[number], tiles.entry);
  }
}

template <class Pass>
using AtomOf = typename Pass::template Atom<hippo::ReadOne>;

template <class Pass>
struct ClusterAtom {
  Particle particle;
  AtomOf<Pass> atom;
};

/// An odd number of 16-byte words, so that the cluster's atoms lie in different banks.
template <class T>
struct Skewed {
  union {
    T value;
    float4 words[sizeof(T) / sizeof(float4) | 1];
  };
};

template <class Pass>
__device__ __noinline__ void add_large_effect(const Pass& pass, int first, int second,
                                              hippo::Effect<float, Pass::vectors> effect) {
  add_effect(pass, first, second, effect);
}

/// A block is one warp, and takes every `parts`th row of a cluster. The first blocks get the longest rows. The
/// bounds only cap the registers: some devices refuse the same cap as a count of blocks this small.
template <class Pass, bool Tallied>
__global__ void __launch_bounds__(4 * warp_size, Pass::has_energy ? (Tallied ? 2 : 4) : 6)
    add_rows(const __grid_constant__ Pass pass, const TileView tiles, int parts, ExactSum* sums) {
  constexpr int vectors = Pass::vectors;
  __shared__ Skewed<ClusterAtom<Pass>> own[tile_height];
  // Each eight lanes have sums of their own, and start at different atoms, so few additions collide.
  __shared__ int own_sums[vectors][3][warp_size];
  const int lane = threadIdx.x, place = lane % tile_height;
  const TileCluster& cluster = tiles.cluster[blockIdx.x % tiles.clusters];
  const int count = cluster.entries, start = blockIdx.x / tiles.clusters * warp_size, own_atom = cluster.atom[place];
  const TileEntry* entries = tiles.entry + cluster.first;
  if ((tiles.overflowed != nullptr && *tiles.overflowed != 0) || start >= count) return;
  const auto entry_at = [&](int row_start) {
    return row_start + lane < count ? entries[row_start + lane] : TileEntry{};
  };
  TileEntry upcoming = entry_at(start);
  if (lane < tile_height && own_atom >= 0) {
    own[lane].value = {pass.atoms.particle[own_atom], pass.read(hippo::ReadOne{own_atom})};
  }
#pragma unroll
  for (int k = 0; k < 3 * vectors; ++k) own_sums[k / 3][k % 3][lane] = 0;
  const hippo::Separations separations(*pass.atoms.matrices, pass.cutoff);
  hippo::OwnTally tally{sums};

  for (int row_start = start; row_start < count; row_start += parts * warp_size) {
    __syncwarp();
    const TileEntry entry = upcoming;
    upcoming = entry_at(row_start + parts * warp_size);
    if (entry.partners() == 0) continue;
    const Fraction position = pass.atoms.particle[entry.atom()].position;
    const AtomOf<Pass> other = pass.read(hippo::ReadOne{entry.atom()});
    Int3 other_sums[vectors] = {};
    for (unsigned left = entry.partners() * 0x101 >> place & 0xFF; left != 0; left &= left - 1) {
      const int i = (place + __ffs(left) - 1) % tile_height;
      const ClusterAtom<Pass>& first = own[i].value;
      const Float3 offset = separations(first.particle.position, position);
      const auto effect = pass(offset, first.atom, other, {});
      if constexpr (Tallied) tally_effect(effect, offset, tally);
      if (!is_narrow(effect, pass.sums(0))) [[unlikely]] {
        add_large_effect(pass, cluster.atom[i], entry.atom(), effect);
        continue;
      }
#pragma unroll
      for (int v = 0; v < vectors; ++v) {
        const Int3 quanta = hippo::rounded(effect.on[0][v]);
#pragma unroll
        for (int axis = 0; axis < 3; ++axis) atomicAdd(&own_sums[v][axis][lane - place + i], quanta[axis]);
        other_sums[v] += Pass::has_energy && v == 0 ? -quanta : hippo::rounded(effect.on[1][v]);
      }
    }
#pragma unroll
    for (int v = 0; v < vectors; ++v) pass.sums(v).add_narrow(entry.atom(), other_sums[v]);
  }

  __syncwarp();
  if (const int axis = lane / tile_height; axis < 3 && own_atom >= 0) {
#pragma unroll
    for (int v = 0; v < vectors; ++v) {
      const int* share = own_sums[v][axis] + place;
      atomicAdd(&pass.sums(v).narrow[own_atom].x + axis, share[0] + share[8] + share[16] + share[24]);
    }
  }
  if constexpr (Tallied) tally.flush();
}

}  // namespace

void TileLoops::find_tiles(Device& device, const Pairs& pairs, const ForceInputs& inputs, hippo::Tiles<Device>& tiles) {
  if (inputs.patches == 0) {
    tiles.reserve(0, 0);
    return;
  }
  const ListView lists = pairs.view();
  const TileView view = tiles.reserve(first_cluster_of(inputs.patches, inputs.home_atoms),
                                      std::size_t{lists.row_capacity} * warp_size, pairs.overflowed());
  device.launch(find_in_chunk, inputs.patches * lists.chunks_per_patch, finder_warps * warp_size,
                lists.slot_capacity * sizeof(float4), inputs, lists, view);
}

template <class Pass>
void TileLoops::add_tiles(Device& device, const TileView& tiles, const Pass& pass, ExactSum* sums) {
  // Enough warps to fill the device several times over.
  const int parts = std::clamp(56 * device.properties().multiProcessorCount / std::max(tiles.clusters, 1), 1, 16);
  const auto kernel = sums != nullptr ? add_rows<Pass, Pass::has_energy> : add_rows<Pass, false>;
  device.launch(kernel, tiles.clusters * parts, warp_size, 0, pass, tiles, parts, sums);
}

template void TileLoops::add_tiles(Device&, const TileView&, const hippo::DirectPass&, ExactSum*);
template void TileLoops::add_tiles(Device&, const TileView&, const hippo::MutualPass&, ExactSum*);
template void TileLoops::add_tiles(Device&, const TileView&, const hippo::ForcePass&, ExactSum*);

}  // namespace tessera::gpu
