// The GPU's loop over bonded tuples.
#pragma once

#include "domain/forces/tuple_inputs.hpp"
#include "gpu/executor/device.cuh"

namespace tessera::gpu {

class Tuples {
 public:
  explicit Tuples(Device& device) : device_(device) {}
  void add_forces(const TupleInputs& s, Wanted wanted);

 private:
  Device& device_;
};

}  // namespace tessera::gpu
