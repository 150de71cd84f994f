// The atoms that a patch's own may pair with, as they lie at a rebuild.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "cpu/pairs/box.hpp"
#include "cpu/pairs/cluster_order.hpp"
#include "cpu/pairs/pair_kernels.hpp"
#include "domain/atoms/force_inputs.hpp"

namespace tessera::cpu {

/// The patch's own atoms come first, and every eight of them are a cluster. The others follow patch by patch.
/// Each patch is filled up to whole rows with atoms that are far away.
class Shell {
 public:
  explicit Shell(const PairKernels& kernels) : kernels_(kernels) {}

  /// Leaves out rows that are further than `radius` cutoffs from the box around the patch's own.
  void collect(const ForceInputs& inputs, const ClusterOrder& order, int patch, float radius);

  int size() const { return end_[shell_size - 1]; }
  int own_atoms() const { return own_atoms_; }
  int end_of_patch(int n) const { return end_[n]; }
  int local_patch(int n) const { return patch_.shell[n]; }
  const Slot& slot(int j) const { return slots_[j]; }
  Float3 position(int j) const { return {positions_.x[j], positions_.y[j], positions_.z[j]}; }
  /// From atom `first` on, which must start a row.
  Candidates candidates(int first) const {
    const int row = first / kernels_.width;
    return {positions_.from(first), row_low_.from(row), row_high_.from(row), &lj_lanes_[row]};
  }

  /// Calls visit(j) for each atom whose pair with atom i is to be masked.
  template <class Visitor>
  void for_each_near_exclusion(const ForceInputs& inputs, int i, Visitor visit) const {
    const int atom = slots_[i].atom;
    const Identity identity = inputs.identity[atom];
    const Species& species = inputs.species[identity.species];
    for (const int offset : std::span(inputs.exclusion_offsets + species.first_exclusion, species.exclusions)) {
      const int id = identity.id + offset;
      for (int j = last_in_bucket_[bucket(id)]; j >= 0; j = earlier_in_bucket_[j]) {
        const int partner = slots_[j].atom;
        // Images are two cutoffs apart or more, so only the nearest of a near pair is within one.
        if (inputs.identity[partner].id == id && norm2(position(i) - position(j)) < 1 &&
            is_near_exclusion(*inputs.matrices, inputs.particle[atom].position, inputs.particle[partner].position)) {
          visit(j);
        }
      }
    }
  }

 private:
  struct Points {
    std::vector<float> x, y, z;

    void reserve(std::size_t size) {
      for (auto* column : {&x, &y, &z}) column->resize(std::max(column->size(), size));
    }
    void set(int k, const Float3& r) {
      x[k] = r.x;
      y[k] = r.y;
      z[k] = r.z;
    }
    Columns from(int first) const { return {&x[first], &y[first], &z[first]}; }
  };

  std::span<const StagedAtom> stage_patch(const ForceInputs& inputs, const ClusterOrder& order, int patch, int n);
  void set_row(int row, std::span<const StagedAtom> atoms, const Slot* slots, const Box<float>& box);
  void index_by_id(const ForceInputs& inputs);
  std::uint32_t bucket(int id) const { return static_cast<std::uint32_t>(id) * 0x9E3779B1U >> bucket_shift_; }

  const PairKernels& kernels_;
  Patch patch_{};
  int own_atoms_ = 0;
  int end_[shell_size] = {};
  std::vector<StagedAtom> staged_;
  std::vector<Slot> staged_slots_, slots_;
  Points positions_, row_low_, row_high_;
  std::vector<Lanes> lj_lanes_;
  std::vector<std::int32_t> last_in_bucket_, earlier_in_bucket_;
  int bucket_shift_ = 0;
};

}  // namespace tessera::cpu
