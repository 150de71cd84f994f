// HIPPO's spreading and gathering on the GPU, a thread to each sheet of an atom's stencil. `cpu/hippo/mesh.hpp`
// documents the members.
#pragma once

#include "domain/hippo/mesh_access.hpp"
#include "gpu/device.cuh"
#include "gpu/warp.cuh"

namespace tessera::gpu {
namespace sheets {

inline constexpr int order = hippo::spline_order, atoms_per_warp = warp_size / order, warps = 4;

/// `count` or more for the lanes that are left over.
__device__ inline int atom_of_thread(int count) {
  const int place = lane_index() / order;
  return place < atoms_per_warp ? (blockIdx.x * warps + warp_index()) * atoms_per_warp + place : count;
}

template <class Source>
__global__ void __launch_bounds__(warps* warp_size)
    spread(const __grid_constant__ hippo::Atoms atoms, int count, const __grid_constant__ MeshView mesh,
           const __grid_constant__ Source source) {
  const int atom = atom_of_thread(count);
  if (atom >= count) return;
  const hippo::Multipole lab = source(atom);
  const hippo::AtomOnMesh site(atoms, mesh, atom);
  if (!site.in_window()) return;
  const hippo::Multipole moments = site.to_mesh(lab);
#pragma unroll
  for (int i = 0; i < order; ++i) {
    site.spread<Source::pole>(moments, i, lane_index() % order, [](int* point, int quanta) { atomicAdd(point, quanta); });
  }
}

template <class Body>
__global__ void __launch_bounds__(warps* warp_size, 7)
    gather(const __grid_constant__ hippo::Atoms atoms, int count, const __grid_constant__ MeshView mesh,
           const __grid_constant__ Body body) {
  static_assert(order == 6);
  const int atom = min(atom_of_thread(count), count - 1), sheet = lane_index() % order;
  const hippo::AtomOnMesh site(atoms, mesh, atom);
  hippo::Slopes sum{};
  if (site.in_window()) sum = site.gather(site.axes().to_mesh(body.moments(atom)), sheet);
#pragma unroll
  for (float& value : sum.value) {
    value += __shfl_down_sync(all_lanes, value, 3);
    value += __shfl_down_sync(all_lanes, value, 1) + __shfl_down_sync(all_lanes, value, 2);
  }
  if (sheet != 0 || atom_of_thread(count) >= count) return;
  if (!site.in_window()) return atoms.forces.flag(atom, NarrowForce::not_finite);
  body(atom, site.axes().to_laboratory(sum));
}

}  // namespace sheets

struct MultipoleMeshLoops {
  template <class Source>
  static void spread(Device& device, const hippo::Atoms& atoms, int count, const MeshView& mesh, const Source& source) {
    launch(device, sheets::spread<Source>, atoms, count, mesh, source);
  }

  template <class Body>
  static void gather(Device& device, const hippo::Atoms& atoms, int count, const MeshView& mesh, const Body& body) {
    launch(device, sheets::gather<Body>, atoms, count, mesh, body);
  }

 private:
  template <class Kernel, class Work>
  static void launch(Device& device, Kernel kernel, const hippo::Atoms& atoms, int count, const MeshView& mesh,
                     const Work& work) {
    using namespace sheets;
    device.launch(kernel, divide_up(count, warps * atoms_per_warp), warps * warp_size, 0, atoms, count, mesh, work);
  }
};

}  // namespace tessera::gpu
