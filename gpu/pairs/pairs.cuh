// Lennard-Jones and screened Coulomb forces on the GPU: owns the lists, and sizes and launches their kernels.
// `cpu/pairs/pairs.hpp` documents the members that the back ends share.
#pragma once

#include "gpu/executor/device.cuh"
#include "gpu/pairs/pair_lists.cuh"

namespace tessera::gpu {

class Pairs {
 public:
  Pairs(Device& device, const PairModel& model);

  void build(const ForceInputs& inputs);
  void prune(const ForceInputs& inputs);
  void mark_built();
  /// Waits for the marked lists. If they did not fit, it grows the buffers, makes them again and returns false.
  bool complete(const ForceInputs& inputs);
  const std::int32_t* overflowed() const { return &status_.data()->overflowed; }

  void add_forces(const ForceInputs& inputs, PatchRange range, Wanted wanted);
  void count_work(const ForceInputs& inputs, std::int32_t* per_patch);
  void mark_used(const ForceInputs& inputs, std::int32_t* used);

  /// The present lists, for kernels of other force fields.
  ListView view() const { return view(lists_); }

 private:
  /// What outer and pruned lists each have.
  struct Level {
    int slot_capacity = warp_size;
    DeviceArray<Chunk> chunks;
    DeviceArray<StagedAtom> staged;
    DeviceArray<ClusterList> clusters;
    DeviceArray<std::uint16_t> rows;
  };

  bool prunes() const { return model_.outer_radius > 0; }
  /// The lists that a search writes.
  Level& searched() { return prunes() ? outer_ : lists_; }
  ListView view(const Level& level) const;
  void reserve(Level& level);
  bool grow(const ListStatus& status);
  std::size_t pair_shared_bytes(int slots, int warps) const;
  int greatest_slot_capacity(const Level& level) const;
  int fastest_chunks() const;
  int warps_per_block(int allowed, int alone, int most_blocks,
                      const std::function<std::size_t(int)>& shared_bytes) const;

  Device& device_;
  PairModel model_;
  int patches_ = 0, home_atoms_ = 0;
  int least_chunks_ = 1;  // per patch, for its stage to fit in shared memory
  int chunks_per_patch_ = 1;
  DeviceArray<std::int32_t> atom_at_, place_of_;
  Level lists_, outer_;
  DeviceArray<ListStatus> status_;
  PinnedBytes host_overflowed_;
  Event built_;
};

}  // namespace tessera::gpu
