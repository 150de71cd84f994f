// HIPPO's spreading and gathering on the GPU, a block to a patch and a thread to an atom, as for point charges.
// `cpu/hippo/mesh.hpp` documents the members.
#pragma once

#include "domain/hippo/mesh_access.hpp"
#include "gpu/executor/device.cuh"
#include "gpu/mesh/mesh_piece.cuh"

namespace tessera::gpu {
namespace multipoles {

inline constexpr int order = hippo::spline_order;

template <hippo::Pole Kind>
__device__ __noinline__ void spread_stray(const PieceArguments& a, Fraction position, hippo::Multipole source) {
  const hippo::WindowPoints points(a.mesh.window, hippo::first_point(position, a.mesh.window.size));
  hippo::AtomOnMesh(*a.inputs.matrices, a.mesh, position).spread<Kind>(source, [&](int i, int j, int k, int quanta) {
    atomicAdd(a.mesh.charge + points(i, j, k), quanta);
  });
}

__device__ __noinline__ inline hippo::Slopes gather_stray(const PieceArguments& a, Fraction position,
                                                          hippo::Moments<float> moments) {
  const hippo::WindowPoints points(a.mesh.window, hippo::first_point(position, a.mesh.window.size));
  return hippo::AtomOnMesh(*a.inputs.matrices, a.mesh, position).gather(moments, [&](int i, int j, int k) {
    return a.mesh.potential[points(i, j, k)];
  });
}

template <class Source>
__global__ void __launch_bounds__(piece_threads, 2)
    spread(const __grid_constant__ PieceArguments a, const __grid_constant__ Source source) {
  extern __shared__ __align__(16) std::int32_t charge[];
  const int first = a.inputs.first_atom[blockIdx.x], end = a.inputs.first_atom[blockIdx.x + 1];
  const Piece<order> piece(a);
  piece.clear(charge);
  await_earlier_kernels();
  for (int atom = first + threadIdx.x; atom < end; atom += piece_threads) {
    const Fraction position = a.inputs.particle[atom].position;
    const hippo::Multipole moments = source(atom);
    const Int3 start = hippo::first_point(position, a.mesh.window.size);
    if (!a.mesh.window.holds(start, order)) continue;
    if (const int corner = piece.corner(start); corner < 0) {
      spread_stray<Source::pole>(a, position, moments);
    } else {
      hippo::AtomOnMesh(*a.inputs.matrices, a.mesh, position)
          .spread<Source::pole>(moments, [&](int i, int j, int k, int quanta) {
            atomicAdd(charge + corner + piece.offset(i, j, k), quanta);
          });
    }
  }
  if (first < end) piece.flush(charge, a.mesh);
}

template <class Body>
__global__ void __launch_bounds__(piece_threads, 2)
    gather(const __grid_constant__ PieceArguments a, const __grid_constant__ Body body) {
  extern __shared__ float potential[];
  const int first = a.inputs.first_atom[blockIdx.x], end = a.inputs.first_atom[blockIdx.x + 1];
  const Piece<order> piece(a);
  await_earlier_kernels();
  if (first == end) return;
  piece.fetch(potential, a.mesh);
  for (int atom = first + threadIdx.x; atom < end; atom += piece_threads) {
    const Fraction position = a.inputs.particle[atom].position;
    const hippo::Moments<float> moments = body.moments(atom);
    const Int3 start = hippo::first_point(position, a.mesh.window.size);
    if (!a.mesh.window.holds(start, order)) {
      a.inputs.forces.flag(atom, NarrowForce::not_finite);
      continue;
    }
    const int corner = piece.corner(start);
    const auto in_piece = [&](int i, int j, int k) { return potential[corner + piece.offset(i, j, k)]; };
    body(atom, corner < 0 ? gather_stray(a, position, moments)
                          : hippo::AtomOnMesh(*a.inputs.matrices, a.mesh, position).gather(moments, in_piece));
  }
}

}  // namespace multipoles

struct MultipoleMeshLoops {
  template <class Source>
  static void spread(Device& device, const ForceInputs& inputs, const MeshView& mesh, const Source& source) {
    launch(device, multipoles::spread<Source>, {inputs, mesh}, source);
  }

  template <class Body>
  static void gather(Device& device, const ForceInputs& inputs, const MeshView& mesh, const Body& body) {
    launch(device, multipoles::gather<Body>, {inputs, mesh}, body);
  }

 private:
  template <class Kernel, class Work>
  static void launch(Device& device, Kernel kernel, const PieceArguments& arguments, const Work& work) {
    device.launch_early(kernel, arguments.inputs.patches, piece_threads, arguments.shared_bytes(), arguments, work);
  }
};

}  // namespace tessera::gpu
