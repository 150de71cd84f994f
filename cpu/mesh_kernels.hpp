// Spreading charges to the Ewald mesh, and gathering forces from it.
#pragma once

#include <memory>

#include "cpu/host.hpp"
#include "domain/mesh_window.hpp"
#include "domain/scene.hpp"

namespace tessera::cpu {

/// Both work on the scene's home atoms. One whose stencil leaves the window is skipped, and its force is not finite.
class MeshKernels {
 public:
  explicit MeshKernels(Host& host);
  ~MeshKernels();
  MeshKernels(const MeshKernels&) = delete;
  MeshKernels& operator=(const MeshKernels&) = delete;

  void spread(const Scene& scene, const MeshView& mesh);
  /// Adds to the scene's forces. Nothing else may do so meanwhile.
  void gather(const Scene& scene, const MeshView& mesh);

 private:
  struct Scratch;
  std::unique_ptr<Scratch> scratch_;
};

}  // namespace tessera::cpu
