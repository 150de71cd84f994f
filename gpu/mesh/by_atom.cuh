// Loop bodies that spread and gather straight in global memory, with the arithmetic of the kernels for pieces.
#pragma once

#include "core/numeric/early_start.hpp"
#include "gpu/mesh/stencil.cuh"

namespace tessera::gpu {

/// A thread for each of an atom's points along z, so that a warp's additions fall in few memory sectors.
template <int Order>
struct SpreadAtom {
  static constexpr bool starts_in_turn = true;  // it follows the integrator
  const Particle* particles;
  Forces forces;
  MeshView mesh;

  __device__ void operator()(int thread) const {
    const int atom = thread / Order, k = thread % Order;
    const Particle particle = particles[atom];
    if (particle.charge == 0) return;
    const Stencil<Order> stencil(particle.position, mesh.window.size);
    if (!mesh.window.holds(stencil.first, Order)) return forces.flag(atom, NarrowForce::not_finite);
    const WindowOffsets<Order> offset(mesh.window, stencil.first + Int3{0, 0, k});
    float along_z = 0;
#pragma unroll
    for (int z = 0; z < Order; ++z) along_z = z == k ? stencil.weight[2][z] : along_z;
#pragma unroll
    for (int i = 0; i < Order; ++i) {
#pragma unroll
      for (int j = 0; j < Order; ++j) {
        const float share =
            mesh_charge(particle.charge) * mesh.quanta_per_charge * stencil.weight[0][i] * stencil.weight[1][j];
        atomicAdd(mesh.charge + offset(i, j, 0), rounded_product(share, along_z));
      }
    }
  }
};

template <int Order>
struct GatherAtom {
  static constexpr bool awaits_earlier_kernels = true;
  const Particle* particles;
  const CellMatrices* matrices;
  Forces forces;
  MeshView mesh;

  __device__ void operator()(int atom) const {
    let_next_kernels_start();  // the one before this writes only the potential, which they do not read
    const Particle particle = particles[atom];
    const Triangular<float> counts = matrices->counts;
    const Stencil<Order> stencil(particle.position, mesh.window.size);
    await_earlier_kernels();
    if (particle.charge == 0 || !mesh.window.holds(stencil.first, Order)) return;
    add_mesh_force(forces, atom, mesh_charge(particle.charge), mesh.force_scale, counts, mesh.window.size,
                   gather_from_window(mesh, stencil));
  }
};

}  // namespace tessera::gpu
