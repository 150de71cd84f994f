// Cuts a chunk's outer lists down to the atoms that are near now, and gives new slots to those that are left.
#pragma once

#include "gpu/executor/warp.cuh"
#include "gpu/pairs/near_cluster.cuh"
#include "gpu/pairs/pair_lists.cuh"

namespace tessera::gpu {

class ListPruner {
 public:
  TESSERA_INLINE static std::size_t shared_bytes(int outer_slots) {
    return outer_slots * (sizeof(float4) + sizeof(std::uint16_t)) + outer_slots / warp_size * sizeof(unsigned);
  }

  __device__ ListPruner(const ListView& outer, const ListView& lists, float4* dynamic)
      : outer_(outer),
        lists_(lists),
        chunk_(outer.chunk[blockIdx.x]),
        staged_(outer.staged + std::size_t{blockIdx.x} * outer.slot_capacity),
        position_(dynamic),
        slot_of_(reinterpret_cast<std::uint16_t*>(dynamic + outer.slot_capacity)),
        used_(reinterpret_cast<unsigned*>(slot_of_ + outer.slot_capacity)) {}

  /// For the whole block.
  __device__ void run(const ForceInputs& inputs, float radius) const {
    const int warps = blockDim.x / warp_size;
    const ClusterList ahead =
        threadIdx.x < chunk_.clusters ? outer_.cluster[chunk_.first_cluster + threadIdx.x] : ClusterList{};
    stage(inputs);
    outer_.prefetch(ahead);
    __syncthreads();
    for (int c = uniform_warp_index(); c < chunk_.clusters; c += warps) prune(c, radius);
    __syncthreads();
    const int slots = assign_slots();
    const bool fits = slots <= lists_.slot_capacity;
    if (threadIdx.x == 0) {
      lists_.chunk[blockIdx.x] = {chunk_.centre, chunk_.first_cluster, fits ? chunk_.clusters : 0, fits ? slots : 0};
      if (!fits) atomicMax(&lists_.status->pruned_slots, slots);
      if (!fits) lists_.report_overflow();
    }
    __syncthreads();
    for (int c = warp_index(); c < chunk_.clusters; c += warps) renumber(c);
  }

 private:
  __device__ int padding() const { return chunk_.slots - warp_size; }

  /// The lowest bit of w says whether the atom has Lennard-Jones terms.
  __device__ void stage(const ForceInputs& inputs) const {
    for_each_staged(inputs, chunk_, staged_, [&](int slot, const StagedAtom& entry, const Float3& x, float /*charge*/) {
      const float4 point = search_point(x, entry.atom >= 0);
      position_[slot] = {x.x, x.y, x.z, __uint_as_float((__float_as_uint(point.w) & ~1U) | (entry.lj_type != 0))};
      slot_of_[slot] = slot < chunk_.clusters * cluster_size || slot >= padding();
    });
  }

  /// Keeps the order of the entries, and their outer slots for now.
  __device__ void prune(int cluster, float radius) const {
    const ClusterList outer = outer_.cluster[chunk_.first_cluster + cluster];
    RowReader source(outer_.entries(outer) + lane_index());
    const std::uint16_t* masks = outer_.entries(outer) + outer.rows * warp_size + lane_index();
    std::uint16_t* entries = lists_.entries(outer);
    const NearCluster near(position_ + cluster * cluster_size, radius);
    int kept = 0, lane_with_lj = 0;
    const auto sift_row = [&](bool masked) {
      const int slot = source.next();
      const float4 x = position_[slot];
      const bool keep = near(x) || masked;
      const unsigned keepers = __ballot_sync(all_lanes, keep);
      if (keep) {
        entries[kept + lanes_before(keepers)] = slot;
        slot_of_[slot] = 1;
        lane_with_lj += masked | (__float_as_uint(x.w) & 1);
      }
      kept += __popc(keepers);
    };
    int row = 0;
#pragma unroll 1
    for (; row < outer.masked_rows; ++row) sift_row(masks[row * warp_size] != 0);
#pragma unroll 2
    for (; row < outer.rows; ++row) sift_row(false);
    const int with_lj = warp_sum(lane_with_lj);
    const ClusterList list{outer.first_row, outer.masked_rows, rows_for(with_lj), rows_for(kept), outer.lj_atoms};
    if (const int pad = (list.rows - 1) * warp_size + lane_index(); pad >= kept)
      entries[pad] = padding() + lane_index();
#pragma unroll 1
    for (int row = 0; row < list.masked_rows; ++row) {
      entries[(list.rows + row) * warp_size + lane_index()] = masks[row * warp_size];
    }
    if (lane_index() == 0) lists_.cluster[chunk_.first_cluster + cluster] = list;
  }

  /// Returns their number.
  __device__ int assign_slots() const {
    const int words = divide_up(chunk_.slots, warp_size), warps = blockDim.x / warp_size;
    for (int word = warp_index(); word < words; word += warps) {
      const int slot = word * warp_size + lane_index();
      const unsigned bits = __ballot_sync(all_lanes, slot < chunk_.slots && slot_of_[slot] != 0);
      if (lane_index() == 0) used_[word] = bits;
    }
    __syncthreads();
    const auto used_in = [&](int first, int last) {
      int count = 0;
      for (int word = first + lane_index(); word < last; word += warp_size) count += __popc(used_[word]);
      return warp_sum(count);
    };
    StagedAtom* staged = lists_.staged + std::size_t{blockIdx.x} * lists_.slot_capacity;
    const int first = words * warp_index() / warps, last = words * (warp_index() + 1) / warps;
    int before = used_in(0, first);
#pragma unroll 4
    for (int word = first; word < last; ++word) {
      const unsigned bits = used_[word];
      const int outer = word * warp_size + lane_index(), slot = before + lanes_before(bits);
      const StagedAtom entry = staged_[outer];
      if ((bits >> lane_index() & 1) != 0 && slot < lists_.slot_capacity) staged[slot] = entry;
      slot_of_[outer] = slot;
      before += __popc(bits);
    }
    return before + used_in(last, words);
  }

  /// Four entries to a lane.
  __device__ void renumber(int cluster) const {
    const ClusterList list = lists_.cluster[chunk_.first_cluster + cluster];
    auto* entries = reinterpret_cast<ushort4*>(lists_.entries(list));
#pragma unroll 1
    for (int k = lane_index(); k < list.rows * (warp_size / 4); k += warp_size) {
      const ushort4 outer = entries[k];
      entries[k] = {slot_of_[outer.x], slot_of_[outer.y], slot_of_[outer.z], slot_of_[outer.w]};
    }
  }

  const ListView &outer_, &lists_;
  Chunk chunk_;
  const StagedAtom* staged_;
  // In shared memory, by outer slot.
  float4* position_;
  std::uint16_t* slot_of_;  // first whether the slot is used, and then its new number
  unsigned* used_;          // a bit each
};

/// One block per chunk. The radius is in cutoffs.
__global__ void __launch_bounds__(max_list_threads)
    prune_lists(const __grid_constant__ ForceInputs inputs, const __grid_constant__ ListView outer,
                const __grid_constant__ ListView lists, float radius) {
  extern __shared__ float4 dynamic[];
  ListPruner(outer, lists, dynamic).run(inputs, radius);
}

}  // namespace tessera::gpu
