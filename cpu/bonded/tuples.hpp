// The CPU's loop over bonded tuples.
#pragma once

#include <memory>

#include "cpu/bonded/tuple_kernels.hpp"
#include "cpu/executor/host.hpp"
#include "cpu/executor/part_locks.hpp"
#include "domain/forces/tuple_inputs.hpp"

namespace tessera::cpu {

class Tuples {
 public:
  explicit Tuples(Host& host);

  /// Nothing else may add to the atoms' forces meanwhile.
  void add_forces(const TupleInputs& s, Wanted wanted);

 private:
  const TupleKernels& kernels_;
  std::unique_ptr<PartLocks> locks_ = std::make_unique<PartLocks>();  // by local patch
};

}  // namespace tessera::cpu
