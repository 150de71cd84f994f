// A patch's piece of a mesh, which one block works on in shared memory.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <algorithm>

#include "domain/atoms/force_inputs.hpp"
#include "domain/mesh/mesh_window.hpp"
#include "gpu/executor/device.cuh"

namespace tessera::gpu {

inline constexpr int piece_threads = 256;

struct PieceArguments {
  ForceInputs inputs;
  MeshView mesh;
  Int3 side;                  // of a piece
  bool is_cut_short = false;  // the patch is wider than the largest piece

  PieceArguments(const ForceInputs& atoms, const MeshView& view) : inputs(atoms), mesh(view) {
    constexpr int max_side = 23;
    for (int axis = 0; axis < 3; ++axis) {
      // A patch is at least a cutoff wide, and atoms reach and drift about a sixth of that beyond it on either side.
      const float width = static_cast<float>(mesh.window.size[axis]) / static_cast<float>(inputs.grid.size[axis]);
      const int points = std::min(static_cast<int>(1.3F * width + 1.5F), mesh.window.size[axis] - 1) + mesh.order;
      side[axis] = std::min(points, max_side);
      is_cut_short = is_cut_short || points > max_side;
    }
  }

  std::size_t shared_bytes() const { return (product(side) + 3) * sizeof(float); }
};

/// Launches a block for each patch. In a small system, blocks that start early would take room from the pairs while
/// they wait.
template <class Arguments>
void launch_gathering(Device& device, void (*kernel)(Arguments), const Arguments& a) {
  constexpr int many_blocks = 16;  // for each multiprocessor
  if (a.inputs.patches > many_blocks * device.properties().multiProcessorCount) {
    device.launch_early(kernel, a.inputs.patches, piece_threads, a.shared_bytes(), a);
  } else {
    device.launch(kernel, a.inputs.patches, piece_threads, a.shared_bytes(), a);
  }
}

/// In assembly, since the compiler would branch around the atomic addition instead of predicating it.
__device__ __forceinline__ void add_unless_zero(std::int32_t* total, std::int32_t value) {
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; @p red.relaxed.gpu.global.add.s32 [%0], %1; }" ::"l"(total),
               "r"(value));
}

/// A box of points around a patch. It may be larger than the mesh, and then holds some points twice.
template <int Order>
class Piece {
 public:
  __device__ explicit Piece(const PieceArguments& a) : window_(a.mesh.window), side_(a.side) {
    const Fraction centre = a.inputs.patch[blockIdx.x].centre;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      // Rounded to the nearest, in half points.
      const int size = window_.size[axis],
                origin = (static_cast<int>(__umulhi(centre[axis], 2 * size)) - side_[axis] + Order) >> 1;
      origin_[axis] = origin < 0 ? origin + size : origin;
    }
  }

  /// These three are for the whole block, and work on a piece in shared memory.
  __device__ __forceinline__ void clear(std::int32_t* charge) const {
    for (int k = threadIdx.x; 4 * k < side_.x * side_.y * side_.z; k += piece_threads)
      reinterpret_cast<int4*>(charge)[k] = {};
    __syncthreads();
  }

  __device__ __forceinline__ void flush(const std::int32_t* charge, const MeshView& mesh) const {
    __syncthreads();
    for_each_point([&](const int* here, const int* there) {
      std::int32_t quanta[points_at_once];
#pragma unroll
      for (int k = 0; k < points_at_once; ++k) quanta[k] = there[k] >= 0 ? charge[here[k]] : 0;
#pragma unroll
      for (int k = 0; k < points_at_once; ++k) add_unless_zero(mesh.charge + there[k], quanta[k]);
    });
  }

  __device__ __forceinline__ void fetch(float* potential, const MeshView& mesh) const {
    for_each_point([&](const int* here, const int* there) {
#pragma unroll
      for (int k = 0; k < points_at_once; ++k) {
        if (there[k] >= 0) __pipeline_memcpy_async(potential + here[k], mesh.potential + there[k], sizeof(float));
      }
    });
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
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
  static constexpr int points_at_once = 5;

  /// Calls visit(offsets in the piece, offsets in the window) for this thread's share of the points, a few at a time so
  /// that their latencies overlap. An offset in the window is negative where there is no such point.
  template <class Visit>
  __device__ __forceinline__ void for_each_point(Visit visit) const {
    const int columns = side_.y * side_.z, plane = window_.extent.y * window_.extent.z;
    const int points = side_.x * columns, held = window_.extent.x * plane, period = window_.size.x * plane;
    for (int column = threadIdx.x; column < columns; column += piece_threads) {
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

  __device__ int local(int axis, int i) const {
    int point = origin_[axis] + i;
    while (point >= window_.size[axis]) point -= window_.size[axis];
    return window_.local(axis, point);
  }

  const MeshWindow& window_;
  const Int3& side_;
  Int3 origin_;
};

}  // namespace tessera::gpu
