// Orders each patch's atoms into compact clusters of eight.
#pragma once

#include <climits>

#include "gpu/executor/warp.cuh"
#include "gpu/pairs/pair_lists.cuh"

namespace tessera::gpu {
namespace clusters {

/// A crowded patch is clustered a tile at a time. Its atoms are stored along a curve, so tiles are compact.
inline constexpr int index_bits = 10, tile = 1 << index_bits;

struct Range {
  int begin, end;

  __device__ int size() const { return end - begin; }
  /// The one of `parts` nearly equal pieces that holds `item`.
  __device__ Range piece(int parts, int item) const {
    const int k = ((item - begin + 1) * parts - 1) / size();
    return {begin + k * size() / parts, begin + (k + 1) * size() / parts};
  }
};

/// Cuts a tile into slabs along z, columns along y and clusters along x, as near to cubes as their number allows.
struct Cuts {
  int clusters, slabs;
  float depth_over_width;

  __device__ Cuts(int cluster_count, const Float3& size) : clusters(cluster_count), depth_over_width(size.y / size.x) {
    slabs = parts(cbrtf(clusters * (size.z / size.x) * (size.z / size.y)), clusters);
  }
  __device__ static int parts(float ideal, int most) { return min(max(__float2int_rn(ideal), 1), most); }

  /// The clusters among which the atoms of `cluster` are sorted at a level from 0 to 3.
  __device__ Range at_level(int level, int cluster) const {
    if (level == 0) return {0, clusters};
    if (level == 3) return {cluster, cluster + 1};
    const Range slab = Range{0, clusters}.piece(slabs, cluster);
    return level == 1 ? slab : slab.piece(parts(sqrtf(slab.size() * depth_over_width), slab.size()), cluster);
  }
};

}  // namespace clusters

/// `parts` consecutive blocks take a patch's tiles in turn. It also resets the status for the list builder.
__global__ void __launch_bounds__(clusters::tile)
    form_clusters(const ForceInputs inputs, const ListView lists, int parts) {
  using namespace clusters;
  const int patch = blockIdx.x / parts, threads = blockDim.x;
  // A sort key has a coordinate in its high bits and the atom's number in the tile below. The key of the fourth level
  // puts atoms without Lennard-Jones terms last.
  __shared__ std::uint32_t key[4][tile];
  __shared__ alignas(16) std::uint32_t key_at[tile];
  __shared__ int place[tile], bounds[6];
  if (blockIdx.x == 0 && threadIdx.x == 0) *lists.status = {};

  const int first = inputs.first_atom[patch], end = inputs.first_atom[patch + 1];
  const Fraction centre = inputs.patch[patch].centre;
  const Triangular<float> nm = inputs.matrices->nm;
  constexpr int middle = 1 << (30 - index_bits);
  const float scale = 0x1p-32F * middle /
                      fmaxf(fmaxf(nm.ax / inputs.grid.size.x, nm.by / inputs.grid.size.y), nm.cz / inputs.grid.size.z) /
                      2;

  for (int start = first + blockIdx.x % parts * tile; start < end; start += parts * tile) {
    const int atoms = min(tile, end - start), count = divide_up(atoms, cluster_size);
    __syncthreads();
    if (threadIdx.x < 6) bounds[threadIdx.x] = INT_MIN;
    if (const int pad = atoms + threadIdx.x; pad < count * cluster_size) key_at[pad] = ~0U;
    __syncthreads();
    Int3 low{INT_MAX, INT_MAX, INT_MAX}, high{};
    for (int a = threadIdx.x; a < atoms; a += threads) {
      const Float3 x = scale * nm(vec_cast<float>(difference(inputs.particle[start + a].position, centre)));
#pragma unroll
      for (int axis = 0; axis < 3; ++axis) {
        const int coordinate = min(max(__float2int_rn(x[axis]) + middle, 0), 2 * middle);
        key[2 - axis][a] = coordinate << index_bits | a;
        low[axis] = min(low[axis], coordinate);
        high[axis] = max(high[axis], coordinate);
      }
      key[3][a] = (inputs.species[inputs.identity[start + a].species].lj_type == 0) << index_bits | a;
      place[a] = a;
    }
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      const int least = warp_max(-low[axis]), greatest = warp_max(high[axis]);
      if (lane_index() == 0) {
        atomicMax(bounds + axis, least);
        atomicMax(bounds + 3 + axis, greatest);
      }
    }
    __syncthreads();
    const Cuts cuts(
        count, vec_cast<float>(Int3{bounds[0] + bounds[3] + 1, bounds[1] + bounds[4] + 1, bounds[2] + bounds[5] + 1}));

    for (int level = 0; level < 4; ++level) {
      for (int a = threadIdx.x; a < atoms; a += threads) key_at[place[a]] = key[level][a];
      __syncthreads();
      for (int a = threadIdx.x; a < atoms; a += threads) {
        const Range range = cuts.at_level(level, place[a] / cluster_size);
        const std::uint32_t own = key[level][a];
        int before = range.begin * cluster_size;
        for (int k = 2 * range.begin; k < 2 * range.end; ++k) {
          const uint4 other = reinterpret_cast<const uint4*>(key_at)[k];
          before += (other.x < own) + (other.y < own) + (other.z < own) + (other.w < own);
        }
        place[a] = before;
      }
      __syncthreads();
    }
    for (int a = threadIdx.x; a < atoms; a += threads) {
      lists.atom_at[start + place[a]] = start + a;
      lists.place_of[start + a] = start - first + place[a];
    }
  }
}

}  // namespace tessera::gpu
