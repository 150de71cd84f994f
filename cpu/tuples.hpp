// The CPU's loop over bonded tuples.
#pragma once

#include <memory>

#include "cpu/host.hpp"
#include "cpu/part_locks.hpp"
#include "domain/tuple_forces.hpp"

namespace tessera::cpu {

class Tuples {
 public:
  explicit Tuples(Host& host) : kernels_(*host.instructions.steps) {}

  /// Nothing else may add to the scene's forces meanwhile.
  void add_forces(const TupleScene& s, Wanted wanted);

 private:
  const StepKernels& kernels_;
  std::unique_ptr<PartLocks> locks_ = std::make_unique<PartLocks>();  // by local patch
};

}  // namespace tessera::cpu
