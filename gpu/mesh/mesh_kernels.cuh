// Spreading charges to the Ewald mesh and gathering forces from it, on the GPU.
#pragma once

#include "domain/atoms/force_inputs.hpp"
#include "domain/mesh/mesh_window.hpp"
#include "gpu/executor/device.cuh"

namespace tessera::gpu {

class MeshKernels {
 public:
  explicit MeshKernels(Device& device) : device_(device) {}
  void spread(const ForceInputs& inputs, const MeshView& mesh);
  void gather(const ForceInputs& inputs, const MeshView& mesh);

 private:
  Device& device_;
};

}  // namespace tessera::gpu
