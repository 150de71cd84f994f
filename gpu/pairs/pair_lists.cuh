// The layout of the GPU's pair lists.
//
// A block works on a chunk: some or all of a patch's clusters. It stages the atoms that they may touch in shared
// memory, and lists name those by slot. A cluster's list depends only on its patch's shell, never on how the patch is
// cut into chunks, so chunks can suit the device and the number of ranks without changing any bits. Outer lists have
// the same layout, and a pruned list starts at the same row as its outer one.
#pragma once

#include <cstdint>

#include "domain/atoms/force_inputs.hpp"
#include "gpu/executor/item_kernels.cuh"

namespace tessera::gpu {

inline constexpr int cluster_size = 8;

/// A chunk's slots hold its own clusters; then, of the atoms within reach, its patch's later ones in cluster order and
/// the shell's in storage order; then a warp's worth of padding.
struct alignas(8) StagedAtom {
  std::int32_t atom;  // -1 for padding
  std::uint16_t lj_type;
  Image image;
};

struct alignas(16) Chunk {
  Fraction centre;
  std::int32_t first_cluster;
  std::int32_t clusters, slots;
};

/// A list is rows of 32 slots: those that need masks, then those with Lennard-Jones terms, then the rest. A row of
/// masks follows for each of the first, with bit i set where atom i of the cluster is excluded.
struct alignas(8) ClusterList {
  std::uint32_t first_row;
  std::uint8_t masked_rows, lj_rows, rows;  // cumulative
  std::uint8_t lj_atoms;                    // the cluster's atoms with Lennard-Jones terms, which come first
};
inline constexpr int max_slots = 255 * warp_size;

__device__ inline std::uint8_t rows_for(int entries) { return divide_up(entries, warp_size); }

struct ListStatus {
  std::uint32_t rows;  // needed, whether or not they fitted
  std::int32_t slots;  // the most that a chunk needs
  std::int32_t pruned_slots;
  std::int32_t overflowed;
};

struct ListView {
  int chunks_per_patch, slot_capacity;
  std::uint32_t row_capacity;
  std::int32_t* atom_at;   // the patches' atoms in cluster order
  std::int32_t* place_of;  // its inverse, counted within the patch
  Chunk* chunk;
  StagedAtom* staged;  // slot_capacity per chunk
  ClusterList* cluster;
  std::uint16_t* rows;
  ListStatus* status;
  std::int32_t* host_overflowed;  // in mapped host memory

  __device__ void report_overflow() const { status->overflowed = *host_overflowed = 1; }
  __device__ std::uint16_t* entries(const ClusterList& list) const {
    return rows + std::size_t{list.first_row} * warp_size;
  }

  /// Into the L2 cache. The lists of a large system do not stay there from step to step.
  __device__ void prefetch(const ClusterList& list) const {
    const int count = list.rows + list.masked_rows;
#if __CUDA_ARCH__ >= 900
    constexpr int row_bytes = warp_size * sizeof(std::uint16_t);
    if (count > 0)
      asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(entries(list)), "r"(count * row_bytes));
#else
    for (int row = 0; row < count; ++row)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(entries(list) + row * warp_size));
#endif
  }
};

/// For an entry that a kernel reads once.
__device__ inline unsigned load_entry(const std::uint16_t* entry) {
  unsigned value;
  asm("ld.global.cs.u16 %0, [%1];" : "=r"(value) : "l"(entry));
  return value;
}

/// A lane's slots, row by row. It reads two rows ahead, since the compiler moves each load to the end of its iteration.
class RowReader {
 public:
  static constexpr int spare_rows = 3;  // that must follow the last list

  __device__ explicit RowReader(const std::uint16_t* entry)
      : entry_(entry), upcoming_(load_entry(entry)), after_that_(load_entry(entry + warp_size)) {}

  __device__ __forceinline__ int next() {
    const int slot = upcoming_;
    upcoming_ = after_that_;
    after_that_ = load_entry(entry_ + 2 * warp_size);
    entry_ += warp_size;
    return slot;
  }
  /// The lane's entry so many rows after the one that `next` will give.
  __device__ unsigned ahead(int rows) const { return load_entry(entry_ + rows * warp_size); }

 private:
  const std::uint16_t* entry_;
  unsigned upcoming_, after_that_;
};

/// Leaves room for each patch's partial cluster without a scan.
TESSERA_INLINE int first_cluster_of(int patch, int first_atom) { return first_atom / cluster_size + patch; }

/// Padding lies far from everything, other padding included.
__device__ inline float4 padding_position(int slot) { return {64.0F + 2.0F * static_cast<float>(slot), 0, 0, 0}; }

/// Calls visit(slot, entry, position in cutoffs, charge) for this thread's share of a chunk's slots.
template <class Visit>
__device__ __forceinline__ void for_each_staged(const ForceInputs& inputs, const Chunk& chunk, const StagedAtom* staged,
                                                Visit visit) {
  constexpr int batch = 5;  // loads in flight
  const Triangular<float> cutoffs = inputs.matrices->cutoffs;
  for (int start = threadIdx.x; start < chunk.slots; start += batch * blockDim.x) {
    StagedAtom entry[batch];
    Particle particle[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) entry[k] = staged[min(start + k * static_cast<int>(blockDim.x), chunk.slots - 1)];
    await_earlier_kernels();
#pragma unroll
    for (int k = 0; k < batch; ++k) particle[k] = inputs.particle[max(entry[k].atom, 0)];
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const int slot = start + k * blockDim.x;
      if (slot >= chunk.slots) break;
      visit(slot, entry[k], staged_position(cutoffs, chunk.centre, entry[k].image, particle[k].position),
            particle[k].charge);
    }
  }
}

}  // namespace tessera::gpu
