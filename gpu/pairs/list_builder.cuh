// The second half of list building: a warp lists the staged atoms near one cluster at a time.
#pragma once

#include "gpu/pairs/chunk_stage.cuh"

namespace tessera::gpu {

class ListBuilder {
 public:
  /// For each warp.
  TESSERA_INLINE static std::size_t shared_bytes(int slot_capacity) {
    return slot_capacity + 2 * (slot_capacity / warp_size) * sizeof(unsigned);
  }

  __device__ ListBuilder(const ForceInputs& inputs, const ListView& lists, const ChunkStage& stage, std::byte* shared)
      : inputs_(inputs),
        lists_(lists),
        stage_(stage),
        near_(reinterpret_cast<unsigned*>(shared)),
        masked_(near_ + lists.slot_capacity / warp_size),
        masks_(reinterpret_cast<std::uint8_t*>(masked_ + lists.slot_capacity / warp_size)) {
    for (int k = lane_index(); k < stage.words() * (warp_size / 4); k += warp_size)
      reinterpret_cast<unsigned*>(masks_)[k] = 0;
  }

  __device__ void build(int cluster, ClusterList& header) const {
    find_near(cluster);
    find_excluded(cluster);
    write_list(cluster, header);
  }

 private:
  /// Sets a bit for each slot, from the cluster's own on, that is within the radius of one of its atoms.
  __device__ void find_near(int cluster) const {
    const NearCluster is_near(&stage_.position(cluster * cluster_size), stage_.radius());
    const int first_slot = cluster * cluster_size, first_word = first_slot / warp_size;
    const ChunkStage::Box box = stage_.enclose(first_slot + lane_index() % cluster_size);
    for (int base = 0; base < stage_.words(); base += warp_size) {
      const int word = base + lane_index();
      const float4* row = &stage_.position(base * warp_size + lane_index());
      unsigned near = 0;
      const bool reachable = word >= first_word && word < stage_.words() && stage_.within_reach(box, word);
      for_each_bit(__ballot_sync(all_lanes, reachable), [&](int k) {
        const unsigned bits = __ballot_sync(all_lanes, is_near(row[k * warp_size]));
        if (lane_index() == k) near = bits;
      });
      if (word >= stage_.words()) continue;
      near_[word] = word == first_word ? near & ~0U << (first_slot % warp_size) : near;
      masked_[word] = 0;
    }
    __syncwarp();
  }

  __device__ void mask(int slot, int i) const {
    atomicOr(reinterpret_cast<unsigned*>(masks_) + slot / 4, 1U << (slot % 4 * 8 + i));
    atomicOr(masked_ + slot / warp_size, 1U << (slot % warp_size));
  }

  /// Four lanes share the exclusions of each of the cluster's atoms.
  __device__ void find_excluded(int cluster) const {
    constexpr int lanes_per_atom = warp_size / cluster_size;
    const int i = lane_index() / lanes_per_atom, own_slot = cluster * cluster_size + i, own = stage_.atom_in(own_slot);
    if (own >= 0) {
      const Identity identity = inputs_.identity[own];
      const Species& species = inputs_.species[identity.species];
      const float4 x = stage_.position(own_slot);
      const auto mask_if_near = [&](int slot, int atom) {
        if (slot < cluster * cluster_size) return;
        const float4 y = stage_.position(slot);
        const float r2 = norm2(Float3{x.x - y.x, x.y - y.y, x.z - y.z});
        // Only borderline pairs need the exact test. Other images of the atom lie beyond the cutoff.
        constexpr float surely = 0.95F * (least_cell_height / 2) * (least_cell_height / 2);
        if (r2 < surely || (r2 < 1 && is_near_exclusion(*inputs_.matrices, inputs_.particle[own].position,
                                                        inputs_.particle[atom].position))) {
          mask(slot, i);
        }
      };
      if (lane_index() % lanes_per_atom == 0) mask(own_slot, i);
      for (int k = lane_index() % lanes_per_atom; k < species.exclusions; k += lanes_per_atom) {
        const int id = identity.id + inputs_.exclusion_offsets[species.first_exclusion + k];
        const int atom = inputs_.index.find(id, inputs_.identity);
        stage_.for_each_slot(atom, [&](int slot) { mask_if_near(slot, atom); });
      }
    }
    __syncwarp();
  }

  __device__ void write_list(int cluster, ClusterList& header) const {
    int masked = 0, with_lj = 0, total = 0;
    for (int word = lane_index(); word < stage_.words(); word += warp_size) {
      masked += __popc(masked_[word]);
      with_lj += __popc(masked_[word] | (near_[word] & stage_.has_lj(word)));
      total += __popc(masked_[word] | near_[word]);
    }
    masked = warp_sum(masked);
    with_lj = warp_sum(with_lj);
    total = warp_sum(total);

    const int own = cluster * cluster_size;
    ClusterList list{0, rows_for(masked), rows_for(with_lj), rows_for(total),
                     static_cast<std::uint8_t>(__popc(stage_.has_lj(own / warp_size) >> (own % warp_size) & 0xFF))};
    const unsigned size = list.rows + list.masked_rows;
    list.first_row = __shfl_sync(all_lanes, lane_index() == 0 ? atomicAdd(&lists_.status->rows, size) : 0, 0);
    const bool fits = list.first_row + size <= lists_.row_capacity;
    if (lane_index() == 0) header = fits ? list : ClusterList{};
    if (!fits) return lists_.report_overflow();

    std::uint16_t* entries = lists_.entries(list);
    std::uint16_t* entry_masks = entries + list.rows * warp_size;
    if (const int pad = (list.masked_rows - 1) * warp_size + lane_index(); pad >= masked) entry_masks[pad] = 0;
    if (const int pad = (list.rows - 1) * warp_size + lane_index(); pad >= total)
      entries[pad] = stage_.slots() + lane_index();

    // Each lane takes a word of 32 slots, and finds where in the list its masked, Lennard-Jones and other entries go.
    // The warp then writes one word's entries at a time.
    int next_masked = 0, next_others = masked | with_lj << 16;
    const unsigned bit = 1U << lane_index();
    for (int base = 0; base < stage_.words(); base += warp_size) {
      const int word = min(base + lane_index(), stage_.words() - 1), first_slot = base * warp_size + lane_index();
      const unsigned valid = word == base + lane_index() ? ~0U : 0U, needs_mask = masked_[word] & valid;
      const unsigned others = near_[word] & ~needs_mask & valid, lj = others & stage_.has_lj(word);
      const int counts = __popc(lj) | __popc(others ^ lj) << 16, starts = next_others + warp_sum_before(counts);
      next_others += warp_sum(counts);
      for_each_bit(__ballot_sync(all_lanes, others != 0), [&](int k) {
        const unsigned listed = __shfl_sync(all_lanes, others, k), listed_lj = __shfl_sync(all_lanes, lj, k);
        const unsigned start = __shfl_sync(all_lanes, starts, k);
        const bool has_lj = (listed_lj & bit) != 0;
        const unsigned entry =
            (has_lj ? start & 0xFFFF : start >> 16) + lanes_before(has_lj ? listed_lj : listed ^ listed_lj);
        if ((listed & bit) != 0) entries[entry] = first_slot + k * warp_size;
      });
      // In ascending order, which does not depend on where words begin.
      for_each_bit(__brev(__ballot_sync(all_lanes, needs_mask != 0)), [&](int reversed) {
        const int k = warp_size - 1 - reversed;
        const unsigned listed = __shfl_sync(all_lanes, needs_mask, k);
        if (const int entry = next_masked + lanes_before(listed), slot = first_slot + k * warp_size;
            (listed & bit) != 0) {
          entries[entry] = slot;
          entry_masks[entry] = masks_[slot];
          masks_[slot] = 0;
        }
        next_masked += __popc(listed);
      });
    }
    __syncwarp();
  }

  const ForceInputs& inputs_;
  const ListView& lists_;
  const ChunkStage& stage_;
  // In shared memory: a bit per slot, and a byte per slot that is zero between clusters.
  unsigned *near_, *masked_;
  std::uint8_t* masks_;
};

inline std::size_t list_shared_bytes(int slot_capacity, int warps) {
  return ChunkStage::shared_bytes(slot_capacity) + warps * ListBuilder::shared_bytes(slot_capacity);
}

/// One block per chunk. The radius is in cutoffs.
__global__ void __launch_bounds__(max_list_threads)
    build_lists(const __grid_constant__ ForceInputs inputs, const __grid_constant__ ListView lists, float radius) {
  extern __shared__ float4 dynamic[];
  __shared__ ChunkStage::Shared shared;
  __shared__ int next_cluster;
  if (threadIdx.x == 0) next_cluster = blockDim.x / warp_size;
  ChunkStage stage(inputs, lists, radius, shared, dynamic);
  const Chunk chunk = stage.fill();
  if (threadIdx.x == 0) lists.chunk[blockIdx.x] = chunk;
  if (warp_index() >= chunk.clusters) return;
  const ListBuilder builder(inputs, lists, stage,
                            reinterpret_cast<std::byte*>(dynamic) + ChunkStage::shared_bytes(lists.slot_capacity) +
                                warp_index() * ListBuilder::shared_bytes(lists.slot_capacity));
  for (int c = warp_index(); c < chunk.clusters; c = warp_take(&next_cluster))
    builder.build(c, lists.cluster[chunk.first_cluster + c]);
}

}  // namespace tessera::gpu
