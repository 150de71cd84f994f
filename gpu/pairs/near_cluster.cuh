// The distance test of list building and pruning. Lengths are in cutoffs.
#pragma once

#include "gpu/pairs/pair_lists.cuh"

namespace tessera::gpu {

inline constexpr int max_list_threads = 1024;

/// w is the squared length, or so large for padding that nothing is near it.
__device__ inline float4 search_point(const Float3& x, bool real) { return {x.x, x.y, x.z, real ? norm2(x) : 1e9F}; }

/// Tells whether a search point is within the radius of any of a cluster's, in three multiply-adds for each.
class NearCluster {
 public:
  __device__ NearCluster(const float4* cluster, float radius) {
#pragma unroll
    for (int i = 0; i < cluster_size; ++i) {
      const float4 x = cluster[i];
      own_[i] = {-2 * x.x, -2 * x.y, -2 * x.z, x.w - radius * radius};
    }
  }

  __device__ __forceinline__ bool operator()(const float4& x) const {
    const auto excess = [&](int i) {
      return fmaf(own_[i].x, x.x, fmaf(own_[i].y, x.y, fmaf(own_[i].z, x.z, own_[i].w)));
    };
    const auto least = [&](int i) {
      return fminf(fminf(excess(i), excess(i + 1)), fminf(excess(i + 2), excess(i + 3)));
    };
    return fminf(least(0), least(4)) < -x.w;
  }

 private:
  float4 own_[cluster_size];
};

}  // namespace tessera::gpu
