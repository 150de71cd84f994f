// Spreading charges to the Ewald mesh and gathering forces from it, on the GPU.
#pragma once

#include "domain/mesh_window.hpp"
#include "domain/scene.hpp"
#include "gpu/device.cuh"

namespace tessera::gpu {

class MeshKernels {
 public:
  explicit MeshKernels(Device& device) : device_(device) {}
  void spread(const Scene& scene, const MeshView& mesh);
  void gather(const Scene& scene, const MeshView& mesh);

 private:
  Device& device_;
};

}  // namespace tessera::gpu
