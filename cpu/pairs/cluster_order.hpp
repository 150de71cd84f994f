// The atoms of each patch in an order in which every eight lie close together.
#pragma once

#include <span>
#include <vector>

#include "cpu/pairs/pair_kernels.hpp"
#include "domain/atoms/force_inputs.hpp"

namespace tessera::cpu {

/// Covers the shells of the owned patches. A patch has the same order on every rank that holds it.
class ClusterOrder {
 public:
  explicit ClusterOrder(const ForceInputs& inputs);

  /// Each cluster is sorted by falling LJ type. The images are not set.
  std::span<const Slot> of(int local_patch) const {
    return std::span(slots_).subspan(first_atom_[local_patch], first_atom_[local_patch + 1] - first_atom_[local_patch]);
  }

 private:
  const std::int32_t* first_atom_;
  std::vector<Slot> slots_;
};

}  // namespace tessera::cpu
