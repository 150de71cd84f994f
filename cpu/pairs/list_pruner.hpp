// Cuts an outer list down to the atoms that are near now.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/pairs/pair_list.hpp"

namespace tessera::cpu {

/// One thread's tool; it keeps its scratch space from list to list.
class ListPruner {
 public:
  /// `radius` is in cutoffs.
  ListPruner(const PairKernels& kernels, float radius) : kernels_(kernels), radius_(radius) {}

  /// Keeps the order of entries and slots, and the masked rows whole.
  void prune(const ForceInputs& inputs, int patch, const PairList& outer, PairList& list);

 private:
  int append_near(const Cluster& cluster, const std::uint16_t* rows, int count);
  void assign_slots(const PairList& outer, PairList& list);

  const PairKernels& kernels_;
  float radius_;
  std::vector<StagedAtom> staged_;
  std::vector<std::uint16_t> rows_;     // with the outer list's slots
  std::size_t size_ = 0;                // of the rows so far
  std::vector<std::uint32_t> slot_of_;  // by the outer list's slot: first whether it is used, and then its new entry
};

}  // namespace tessera::cpu
