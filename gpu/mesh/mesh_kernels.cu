// One block per patch works on the patch's piece of the mesh in shared memory. The few atoms that have strayed from the
// piece use global memory, with the same arithmetic.
#include <stdexcept>

#include "core/nonbonded/bspline.hpp"
#include "gpu/mesh/mesh_kernels.cuh"
#include "gpu/mesh/mesh_piece.cuh"

namespace tessera::gpu {
namespace {

template <int Order>
struct Stencil {
  Int3 first;
  float weight[3][Order], slope[3][Order];

  __device__ Stencil(const Fraction& position, const Int3& size) {
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] = static_cast<int>(__umulhi(position[axis], size[axis]));
      bspline<Order>(0x1p-32F * static_cast<float>(position[axis] * size[axis]), weight[axis], slope[axis]);
    }
  }

  /// `point(i, j, k)` addresses the mesh from the stencil's corner.
  template <class Point>
  __device__ __forceinline__ void spread(float quanta, Point point) const {
    constexpr float rounder = 0x1.8p23F;  // leaves the nearest integer in the low bits of a sum
#pragma unroll
    for (int i = 0; i < Order; ++i) {
#pragma unroll
      for (int j = 0; j < Order; ++j) {
        const float share = quanta * weight[0][i] * weight[1][j];
#pragma unroll
        for (int k = 0; k < Order; ++k) {
          atomicAdd(point(i, j, k), __float_as_int(fmaf(share, weight[2][k], rounder)) - __float_as_int(rounder));
        }
      }
    }
  }

  /// The gradient of the potential by mesh points.
  template <class Point>
  __device__ __forceinline__ Float3 gather(Point point) const {
    Float3 gradient{};
#pragma unroll
    for (int i = 0; i < Order; ++i) {
      Float3 plane{};  // the value, and its slopes by y and z
#pragma unroll
      for (int j = 0; j < Order; ++j) {
        float value = 0, by_z = 0;
#pragma unroll
        for (int k = 0; k < Order; ++k) {
          const float potential = *point(i, j, k);
          value = fmaf(potential, weight[2][k], value);
          by_z = fmaf(potential, slope[2][k], by_z);
        }
        plane = {fmaf(weight[1][j], value, plane.x), fmaf(slope[1][j], value, plane.y),
                 fmaf(weight[1][j], by_z, plane.z)};
      }
      gradient = {fmaf(slope[0][i], plane.x, gradient.x), fmaf(weight[0][i], plane.y, gradient.y),
                  fmaf(weight[0][i], plane.z, gradient.z)};
    }
    return gradient;
  }
};

__device__ int window_offset(const MeshWindow& window, const Int3& at) {
  const auto local = [&](int axis) { return window.local(axis, PatchGrid::wrap(at[axis], window.size[axis])); };
  return (local(0) * window.extent.y + local(1)) * window.extent.z + local(2);
}

template <int Order>
__device__ __noinline__ void spread_stray(const MeshView& mesh, Particle particle) {
  const Stencil<Order> stencil(particle.position, mesh.window.size);
  stencil.spread(particle.charge * mesh.quanta_per_charge, [&](int i, int j, int k) {
    return mesh.charge + window_offset(mesh.window, stencil.first + Int3{i, j, k});
  });
}

template <int Order>
__device__ __noinline__ Float3 gather_stray(const MeshView& mesh, Particle particle) {
  const Stencil<Order> stencil(particle.position, mesh.window.size);
  return stencil.gather([&](int i, int j, int k) {
    return mesh.potential + window_offset(mesh.window, stencil.first + Int3{i, j, k});
  });
}

/// The launch bounds leave registers for a block of the pair kernel and one of the tuple kernel beside it.
template <int Order>
__global__ void __launch_bounds__(piece_threads, Order == 4 ? 5 : 2)
    spread_charges(const __grid_constant__ PieceArguments a) {
  extern __shared__ __align__(16) std::int32_t charge[];
  const int first = a.inputs.first_atom[blockIdx.x], end = a.inputs.first_atom[blockIdx.x + 1];
  const Piece<Order> piece(a);
  piece.clear(charge);
  if (first == end) return;
  let_next_kernels_start();
  Particle particle = a.inputs.particle[min(first + static_cast<int>(threadIdx.x), end - 1)];
  for (int atom = first + threadIdx.x; atom < end; atom += piece_threads) {
    if (atom >= first + piece_threads) particle = a.inputs.particle[atom];
    if (particle.charge == 0) continue;
    const Stencil<Order> stencil(particle.position, a.mesh.window.size);
    const int corner = piece.corner(stencil.first);
    if (!a.mesh.window.holds(stencil.first, Order)) {
      a.inputs.forces.flag(atom, NarrowForce::not_finite);
    } else if (corner < 0) {
      spread_stray<Order>(a.mesh, particle);
    } else {
      stencil.spread(particle.charge * a.mesh.quanta_per_charge,
                     [&](int i, int j, int k) { return charge + corner + piece.offset(i, j, k); });
    }
  }
  piece.flush(charge, a.mesh);
}

template <int Order>
__global__ void __launch_bounds__(piece_threads, Order == 4 ? 4 : 2)
    gather_forces(const __grid_constant__ PieceArguments a) {
  extern __shared__ float potential[];
  const int first = a.inputs.first_atom[blockIdx.x], end = a.inputs.first_atom[blockIdx.x + 1];
  const Piece<Order> piece(a);
  if (first == end) return await_earlier_kernels();
  Particle particle = a.inputs.particle[min(first + static_cast<int>(threadIdx.x), end - 1)];
  const Triangular<float> counts = a.inputs.matrices->counts;
  await_earlier_kernels();
  piece.fetch(potential, a.mesh);
  const Float3 size = vec_cast<float>(a.mesh.window.size);
  for (int atom = first + threadIdx.x; atom < end; atom += piece_threads) {
    if (atom >= first + piece_threads) particle = a.inputs.particle[atom];
    const Stencil<Order> stencil(particle.position, a.mesh.window.size);
    if (particle.charge == 0 || !a.mesh.window.holds(stencil.first, Order)) continue;
    const int corner = piece.corner(stencil.first);
    const Float3 gradient =
        corner < 0 ? gather_stray<Order>(a.mesh, particle)
                   : stencil.gather([&](int i, int j, int k) { return potential + corner + piece.offset(i, j, k); });
    const Float3 by_nm = counts.transposed({gradient.x * size.x, gradient.y * size.y, gradient.z * size.z});
    a.inputs.forces.add(atom, (-particle.charge * (quanta_per_force * 0x1p-32F)) * by_nm);
  }
}

template <class Visitor>
auto visit_order(int order, Visitor visit) {
  switch (order) {
    case 4: return visit(std::integral_constant<int, 4>{});
    case 6: return visit(std::integral_constant<int, 6>{});
    case 8: return visit(std::integral_constant<int, 8>{});
    default: throw std::logic_error("no mesh kernel has this spline order");
  }
}

}  // namespace

void MeshKernels::spread(const ForceInputs& inputs, const MeshView& mesh) {
  const auto kernel = visit_order(mesh.order, [](auto order) { return &spread_charges<order()>; });
  const PieceArguments arguments(inputs, mesh);
  device_.launch(kernel, inputs.patches, piece_threads, arguments.shared_bytes(), arguments);
}

void MeshKernels::gather(const ForceInputs& inputs, const MeshView& mesh) {
  const auto kernel = visit_order(mesh.order, [](auto order) { return &gather_forces<order()>; });
  const PieceArguments arguments(inputs, mesh);
  // In a small system, blocks that start early take room from the pairs while they wait.
  constexpr int many_blocks = 16;  // for each multiprocessor
  if (inputs.patches > many_blocks * device_.properties().multiProcessorCount) {
    device_.launch_early(kernel, inputs.patches, piece_threads, arguments.shared_bytes(), arguments);
  } else {
    device_.launch(kernel, inputs.patches, piece_threads, arguments.shared_bytes(), arguments);
  }
}

}  // namespace tessera::gpu
