// The GPU's loop over bonded tuples.
#pragma once

#include "domain/forces/tuple_scene.hpp"
#include "gpu/device.cuh"

namespace tessera::gpu {

class Tuples {
 public:
  explicit Tuples(Device& device) : device_(device) {}
  void add_forces(const TupleScene& s, Wanted wanted);

 private:
  Device& device_;
};

}  // namespace tessera::gpu
