// One block per patch works on the patch's piece of the mesh in shared memory. The few atoms that have strayed from the
// piece use global memory, with the same arithmetic.
#include <cuda_pipeline_primitives.h>

#include <algorithm>
#include <stdexcept>

#include "core/bspline.hpp"
#include "gpu/mesh_kernels.cuh"

namespace tessera::gpu {
namespace {

constexpr int threads = 256, max_side = 23, points_at_once = 5;

struct Arguments {
  Scene scene;
  MeshView mesh;
  Int3 side;  // of a piece
};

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

/// A box of points around a patch. It may be larger than the mesh, and then holds some points twice.
template <int Order>
class Piece {
 public:
  __device__ explicit Piece(const Arguments& a) : window_(a.mesh.window), side_(a.side) {
    const Fraction centre = a.scene.patch[blockIdx.x].centre;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      // Rounded to the nearest, in half points.
      const int size = window_.size[axis],
                origin = (static_cast<int>(__umulhi(centre[axis], 2 * size)) - side_[axis] + Order) >> 1;
      origin_[axis] = origin < 0 ? origin + size : origin;
    }
  }

  /// Calls visit(offsets in the piece, offsets in the window) for this thread's share of the points, a few at a time so
  /// that their latencies overlap. An offset in the window is negative where there is no such point.
  template <class Visit>
  __device__ __forceinline__ void for_each_point(Visit visit) const {
    const int columns = side_.y * side_.z, plane = window_.extent.y * window_.extent.z;
    const int points = side_.x * columns, held = window_.extent.x * plane, period = window_.size.x * plane;
    for (int column = threadIdx.x; column < columns; column += threads) {
      const int row = static_cast<int>(__fdividef(static_cast<float>(column) + 0.5F, static_cast<float>(side_.z)));
      const int y = local(1, row), z = local(2, column - row * side_.z);
      if (y >= window_.extent.y || z >= window_.extent.z) continue;
      int next = local(0, 0) * plane + y * window_.extent.z + z;
#pragma unroll 1
      for (int first = column; first < points; first += points_at_once * columns) {
        int here[points_at_once], there[points_at_once];
#pragma unroll
        for (int k = 0; k < points_at_once; ++k) {
          here[k] = first + k * columns;
          there[k] = here[k] < points && next < held ? next : -1;
          next += next + plane >= period ? plane - period : plane;
        }
        visit(here, there);
      }
    }
  }

  /// The offset of a stencil's corner in the piece, or -1 if the stencil does not lie within it.
  __device__ int corner(const Int3& first) const {
    int offset = 0;
    bool inside = true;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      const int along = first[axis] - origin_[axis] + (first[axis] < origin_[axis] ? window_.size[axis] : 0);
      inside = inside && along + Order <= side_[axis];
      offset = offset * side_[axis] + along;
    }
    return inside ? offset : -1;
  }

  __device__ int offset(int i, int j, int k) const { return (i * side_.y + j) * side_.z + k; }

 private:
  __device__ int local(int axis, int i) const {
    int point = origin_[axis] + i;
    while (point >= window_.size[axis]) point -= window_.size[axis];
    return window_.local(axis, point);
  }

  const MeshWindow& window_;
  const Int3& side_;
  Int3 origin_;
};

template <int Order>
__device__ bool in_window(const MeshWindow& window, const Int3& first) {
  const auto holds = [&](int axis) {
    return window.extent[axis] == window.size[axis] || window.local(axis, first[axis]) + Order <= window.extent[axis];
  };
  return holds(0) && holds(1) && holds(2);
}

__device__ int window_offset(const MeshWindow& window, const Int3& at) {
  const auto local = [&](int axis) { return window.local(axis, PatchGrid::wrap(at[axis], window.size[axis])); };
  return (local(0) * window.extent.y + local(1)) * window.extent.z + local(2);
}

/// The compiler would branch around an atomic.
__device__ __forceinline__ void add_unless_zero(std::int32_t* total, std::int32_t value) {
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; @p red.relaxed.gpu.global.add.s32 [%0], %1; }" ::"l"(total),
               "r"(value));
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

/// Few enough registers that a block fits beside one of pairs and one of tuples.
template <int Order>
__global__ void __launch_bounds__(threads, Order == 4 ? 5 : 2) spread_charges(const __grid_constant__ Arguments a) {
  extern __shared__ __align__(16) std::int32_t charge[];
  const int first = a.scene.first_atom[blockIdx.x], end = a.scene.first_atom[blockIdx.x + 1];
  const Piece<Order> piece(a);
  if (first == end) return;
  let_next_kernels_start();
  Particle particle = a.scene.particle[min(first + static_cast<int>(threadIdx.x), end - 1)];
  for (int k = threadIdx.x; 4 * k < a.side.x * a.side.y * a.side.z; k += threads)
    reinterpret_cast<int4*>(charge)[k] = {};
  __syncthreads();
  for (int atom = first + threadIdx.x; atom < end; atom += threads) {
    if (atom >= first + threads) particle = a.scene.particle[atom];
    if (particle.charge == 0) continue;
    const Stencil<Order> stencil(particle.position, a.mesh.window.size);
    const int corner = piece.corner(stencil.first);
    if (!in_window<Order>(a.mesh.window, stencil.first)) {
      a.scene.forces.flag(atom, NarrowForce::not_finite);
    } else if (corner < 0) {
      spread_stray<Order>(a.mesh, particle);
    } else {
      stencil.spread(particle.charge * a.mesh.quanta_per_charge,
                     [&](int i, int j, int k) { return charge + corner + piece.offset(i, j, k); });
    }
  }
  __syncthreads();
  piece.for_each_point([&](const int* here, const int* there) {
    std::int32_t quanta[points_at_once];
#pragma unroll
    for (int k = 0; k < points_at_once; ++k) quanta[k] = there[k] >= 0 ? charge[here[k]] : 0;
#pragma unroll
    for (int k = 0; k < points_at_once; ++k) add_unless_zero(a.mesh.charge + there[k], quanta[k]);
  });
}

template <int Order>
__global__ void __launch_bounds__(threads, Order == 4 ? 4 : 2) gather_forces(const __grid_constant__ Arguments a) {
  extern __shared__ float potential[];
  const int first = a.scene.first_atom[blockIdx.x], end = a.scene.first_atom[blockIdx.x + 1];
  const Piece<Order> piece(a);
  if (first == end) return;
  let_next_kernels_start();
  Particle particle = a.scene.particle[min(first + static_cast<int>(threadIdx.x), end - 1)];
  const Triangular<float> counts = a.scene.frame->counts;
  piece.for_each_point([&](const int* here, const int* there) {
#pragma unroll
    for (int k = 0; k < points_at_once; ++k) {
      if (there[k] >= 0) __pipeline_memcpy_async(potential + here[k], a.mesh.potential + there[k], sizeof(float));
    }
  });
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  const Float3 size = vec_cast<float>(a.mesh.window.size);
  for (int atom = first + threadIdx.x; atom < end; atom += threads) {
    if (atom >= first + threads) particle = a.scene.particle[atom];
    const Stencil<Order> stencil(particle.position, a.mesh.window.size);
    if (particle.charge == 0 || !in_window<Order>(a.mesh.window, stencil.first)) continue;
    const int corner = piece.corner(stencil.first);
    const Float3 gradient =
        corner < 0 ? gather_stray<Order>(a.mesh, particle)
                   : stencil.gather([&](int i, int j, int k) { return potential + corner + piece.offset(i, j, k); });
    const Float3 by_nm = counts.transposed({gradient.x * size.x, gradient.y * size.y, gradient.z * size.z});
    a.scene.forces.add(atom, (-particle.charge * (quanta_per_force * 0x1p-32F)) * by_nm);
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

void launch(Device& device, void (*kernel)(Arguments), const Scene& scene, const MeshView& mesh) {
  Arguments arguments{scene, mesh, {}};
  for (int axis = 0; axis < 3; ++axis) {
    // A patch is at least a cutoff wide, and atoms reach and drift about a sixth of that beyond it on either side.
    const float width = static_cast<float>(mesh.window.size[axis]) / static_cast<float>(scene.grid.size[axis]);
    const int points = static_cast<int>(1.3F * width + 1.5F) + mesh.order;
    arguments.side[axis] = std::min({points, max_side, mesh.window.size[axis] + mesh.order - 1});
  }
  device.launch(kernel, scene.patches, threads, (product(arguments.side) + 3) * sizeof(float), arguments);
}

}  // namespace

void MeshKernels::spread(const Scene& scene, const MeshView& mesh) {
  launch(device_, visit_order(mesh.order, [](auto order) { return &spread_charges<order()>; }), scene, mesh);
}

void MeshKernels::gather(const Scene& scene, const MeshView& mesh) {
  launch(device_, visit_order(mesh.order, [](auto order) { return &gather_forces<order()>; }), scene, mesh);
}

}  // namespace tessera::gpu
