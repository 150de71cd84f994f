// The pair lists of one patch. Their content and order follow from the patch's shell alone.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/pairs/pair_kernels.hpp"
#include "cpu/pairs/shell.hpp"
#include "domain/atoms/force_inputs.hpp"

namespace tessera::cpu {

/// Some of a patch's clusters against some of its shell: all against all, unless the patch is large.
struct PairList {
  /// The slots before `end`, from the end of the run before, hold atoms of one local patch.
  struct Run {
    std::int32_t patch, end;
  };

  /// The clusters' atoms, then the other listed ones, then one that is no atom and fills up rows.
  std::vector<Slot> slots;
  std::vector<Run> runs;
  std::vector<Cluster> clusters;
  std::vector<std::uint16_t> rows;
  int self_slots = 0;  // the leading slots whose self energy counts here
  int entries = 0;     // in the rows, without the filling
};

/// Keeps the target's capacity close to what it holds, since lists are much of a rank's memory.
template <class T>
void resize_tightly(std::vector<T>& target, std::size_t size) {
  if (size > target.capacity() || size < target.capacity() / 2) {
    target = std::vector<T>();
    target.reserve(size + size / 16);
  }
  target.resize(size);
}

/// One thread's tool; it keeps its scratch space from patch to patch.
class PairListBuilder {
 public:
  /// `radius` is in cutoffs.
  PairListBuilder(const PairKernels& kernels, float radius) : kernels_(kernels), radius_(radius), shell_(kernels) {}

  void build(const ForceInputs& inputs, const ClusterOrder& order, int patch, std::vector<PairList>& lists);

 private:
  /// Of the shell's atoms.
  struct Range {
    int first, last;
  };

  void build_list(const ForceInputs& inputs, Range own, Range listed, PairList& list);
  void mask_pairs(const ForceInputs& inputs, Range cluster, Range listed);
  Found search(Range cluster, Range listed);
  Cluster append_rows(Range cluster, Range listed, PairList& list);
  void assign_slots(Range own, Range listed, PairList& list);
  void store_rows(PairList& list) const;

  const PairKernels& kernels_;
  float radius_;
  Shell shell_;
  // These hold, or are indexed by, a shell atom's place in the listed range.
  std::vector<std::uint16_t> masked_, with_lj_, plain_, rows_;
  std::vector<std::uint16_t> mask_of_, slot_of_;
  std::vector<Lanes> skipped_, used_;  // by row of that range
};

}  // namespace tessera::cpu
