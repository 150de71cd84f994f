// One block per patch holds the patch's piece of the fine mesh in shared memory, and filters it there in place, with a
// thread to a line. The few atoms that have strayed from the piece filter their own weights, and use global memory.
#include "gpu/mesh/halved_kernels.cuh"
#include "gpu/mesh/mesh_piece.cuh"
#include "gpu/mesh/stencil.cuh"

namespace tessera::gpu {
namespace {

using FineStencil = Stencil<halving::order>;

/// A piece is a cube of `Side` fine points. That is known at compile time, so that lines unroll and every offset in
/// shared memory is a constant.
template <int Side>
struct HalvedArguments {
  static constexpr int coarse_side = halving::coarse_points(Side);
  /// Strides with which the lines of a warp meet least in the banks of shared memory. If both are even, lines along z
  /// move two points at a time.
  static constexpr int row = Side == 16 ? 18 : Side == 24 ? 25 : 22, plane = Side == 16 ? 299 : Side * row;
  static constexpr int words = Side * plane;

  ForceInputs inputs;
  MeshView mesh;
  MeshWindow fine;

  std::size_t shared_bytes() const { return words * sizeof(float); }
};

template <int Side>
class HalvedPiece {
 public:
  using Arguments = HalvedArguments<Side>;
  static constexpr int coarse_side = Arguments::coarse_side, row = Arguments::row, plane = Arguments::plane;

  __device__ explicit HalvedPiece(const Arguments& a) : window_(a.mesh.window) {
    const Fraction centre = a.inputs.patch[blockIdx.x].centre;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      // The stencils' first points are centred on the patch. The sum is in quarters of a coarse point.
      const int size = window_.size[axis];
      const int origin = (static_cast<int>(__umulhi(centre[axis], 4 * size)) - Side + halving::order + 1) >> 2;
      origin_[axis] = origin < 0 ? origin + size : origin;
    }
  }

  __device__ static constexpr int offset(int i, int j, int k) { return i * plane + j * row + k; }

  /// The offset of a fine stencil's corner in the piece, or -1 if the stencil does not lie within it.
  __device__ int corner(const Int3& first) const {
    Int3 along = first - 2 * origin_;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) along[axis] += along[axis] < 0 ? 2 * window_.size[axis] : 0;
    return max(along.x, max(along.y, along.z)) + halving::order <= Side ? offset(along.x, along.y, along.z) : -1;
  }

  /// These two are for the whole block. This one takes the fine charges, as integers, and adds to the window.
  __device__ __forceinline__ void flush(float* points, std::int32_t* charge) const {
    const auto* const quanta = reinterpret_cast<const std::int32_t*>(points);
    __syncthreads();
    for_each_line<Side, Side>([&](int x, int y) {
      const int line = offset(x, y, 0);
      halving::restrict_line<float>(
          Side, [&](int z) { return static_cast<float>(quanta[line + z]); },
          [&](int z, float value) { reinterpret_cast<std::int32_t*>(points)[line + z] = __float_as_int(value); });
    });
    __syncthreads();
    for_each_line<Side, coarse_side>([&](int x, int z) {
      float* const line = points + offset(x, 0, z);
      halving::restrict_line<float>(
          Side, [&](int y) { return line[y * row]; }, [&](int y, float value) { line[y * row] = value; });
    });
    __syncthreads();
    for_each_line<coarse_side, coarse_side>([&](int y, int z) {
      const float* const line = points + offset(0, y, z);
      Column column = column_at(y, z);
      halving::restrict_line<float>(
          Side, [&](int x) { return line[x * plane]; },
          [&](int /*x*/, float value) {
            const int there = column.take();
            add_unless_zero(charge + there, there >= 0 ? __float2int_rn(value) : 0);
          });
    });
  }

  /// Fills the piece with the fine potential.
  __device__ __forceinline__ void fetch(float* points, const float* potential) const {
    for_each_line<coarse_side, coarse_side>([&](int y, int z) {
      float* const line = points + offset(0, y, z);
      Column column = column_at(y, z);
      float coarse[coarse_side];
#pragma unroll
      for (float& value : coarse) {
        const int there = column.take();
        value = there >= 0 ? potential[there] : 0;
      }
      halving::prolong_line<float>(
          Side, [&](int x) { return coarse[x]; }, [&](int x, float value) { line[x * plane] = value; });
    });
    __syncthreads();
    for_each_line<Side, coarse_side>([&](int x, int z) {
      float* const line = points + offset(x, 0, z);
      halving::prolong_line<float>(
          Side, [&](int y) { return line[y * row]; }, [&](int y, float value) { line[y * row] = value; });
    });
    __syncthreads();
    for_each_line<Side, Side>([&](int x, int y) {
      float* const line = points + offset(x, y, 0);
      halving::prolong_line<float>(
          Side, [&](int z) { return line[z]; }, [&](int z, float value) { line[z] = value; });
    });
    __syncthreads();
  }

 private:
  /// Walks along x in the window.
  struct Column {
    int next, stride, held, period;

    /// The next point's offset, which is negative if the window lacks it.
    __device__ __forceinline__ int take() {
      const int there = next < held ? next : -1;
      next += next + stride >= period ? stride - period : stride;
      return there;
    }
  };

  __device__ __forceinline__ Column column_at(int j, int k) const {
    const int y = window_.local(1, origin_.y + j), z = window_.local(2, origin_.z + k);
    const int stride = window_.extent.y * window_.extent.z;
    const bool is_held = y < window_.extent.y && z < window_.extent.z;
    return {window_.local(0, origin_.x) * stride + (is_held ? y * window_.extent.z + z : 0), stride,
            is_held ? window_.extent.x * stride : 0, window_.size.x * stride};
  }

  template <int Outer, int Inner, class Visit>
  __device__ __forceinline__ static void for_each_line(Visit visit) {
#pragma unroll 1
    for (unsigned line = threadIdx.x; line < Outer * Inner; line += piece_threads) visit(line / Inner, line % Inner);
  }

  const MeshWindow& window_;
  Int3 origin_;  // in coarse points
};

__device__ Stencil<halving::width> coarse_stencil(const Fraction& position, const Int3& size) {
  const FineStencil fine(position, 2 * size);
  Stencil<halving::width> coarse;
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    coarse.first[axis] = fine.first[axis] / 2;
    halving::restrict_weights(fine.first[axis] % 2, fine.weight[axis], coarse.weight[axis]);
    halving::restrict_weights(fine.first[axis] % 2, fine.slope[axis], coarse.slope[axis]);
  }
  return coarse;
}

__device__ __noinline__ void spread_stray(const MeshView& mesh, Particle particle) {
  const Stencil<halving::width> stencil = coarse_stencil(particle.position, mesh.window.size);
  const WindowOffsets<halving::width> offset(mesh.window, stencil.first);
  stencil.spread(mesh_charge(particle.charge) * mesh.quanta_per_charge,
                 [&](int i, int j, int k) { return mesh.charge + offset(i, j, k); });
}

__device__ __noinline__ Float3 gather_stray(const MeshView& mesh, Particle particle) {
  const Stencil<halving::width> stencil = coarse_stencil(particle.position, mesh.window.size);
  const WindowOffsets<halving::width> offset(mesh.window, stencil.first);
  return stencil.gather([&](int i, int j, int k) { return mesh.potential + offset(i, j, k); });
}

/// The launch bounds leave registers for a block of the pair kernel and one of the tuple kernel beside it.
template <int Side>
__global__ void __launch_bounds__(piece_threads, 5) spread_charges(const __grid_constant__ HalvedArguments<Side> a) {
  extern __shared__ __align__(16) float points[];
  const int first = a.inputs.first_atom[blockIdx.x], end = a.inputs.first_atom[blockIdx.x + 1];
  const HalvedPiece<Side> piece(a);
  for (int k = threadIdx.x; 4 * k < a.words; k += piece_threads) reinterpret_cast<int4*>(points)[k] = {};
  __syncthreads();
  if (first == end) return;
  let_next_kernels_start();
  auto* const charge = reinterpret_cast<std::int32_t*>(points);
  for (int atom = first + threadIdx.x; atom < end; atom += piece_threads) {
    const Particle particle = a.inputs.particle[atom];
    if (particle.charge == 0) continue;
    const FineStencil stencil(particle.position, a.fine.size);
    const int corner = piece.corner(stencil.first);
    if (!a.fine.holds(stencil.first, halving::order)) {
      a.inputs.forces.flag(atom, NarrowForce::not_finite);
    } else if (corner < 0) {
      spread_stray(a.mesh, particle);
    } else {
      stencil.spread(mesh_charge(particle.charge) * a.mesh.quanta_per_charge,
                     [&](int i, int j, int k) { return charge + corner + piece.offset(i, j, k); });
    }
  }
  piece.flush(points, a.mesh.charge);
}

template <int Side>
__global__ void __launch_bounds__(piece_threads, 4) gather_forces(const __grid_constant__ HalvedArguments<Side> a) {
  extern __shared__ __align__(16) float points[];
  const int first = a.inputs.first_atom[blockIdx.x], end = a.inputs.first_atom[blockIdx.x + 1];
  const HalvedPiece<Side> piece(a);
  if (first == end) return await_earlier_kernels();
  Particle particle = a.inputs.particle[min(first + static_cast<int>(threadIdx.x), end - 1)];
  const Triangular<float> counts = a.inputs.matrices->counts;
  await_earlier_kernels();
  piece.fetch(points, a.mesh.potential);
  for (int atom = first + threadIdx.x; atom < end; atom += piece_threads) {
    if (atom >= first + piece_threads) particle = a.inputs.particle[atom];
    const FineStencil stencil(particle.position, a.fine.size);
    if (particle.charge == 0 || !a.fine.holds(stencil.first, halving::order)) continue;
    const int corner = piece.corner(stencil.first);
    const Float3 gradient =
        corner < 0 ? gather_stray(a.mesh, particle)
                   : stencil.gather([&](int i, int j, int k) { return points + corner + piece.offset(i, j, k); });
    add_mesh_force(a.inputs.forces, atom, mesh_charge(particle.charge), a.mesh.force_scale, counts, a.fine.size,
                   gradient);
  }
}

/// Calls launch(arguments) for the least piece that holds nearly all atoms of a patch. The choice enters the rounding,
/// so it follows from the mesh and the grid alone. The largest piece fits the shared memory of every device.
template <class Launch>
void visit_side(const ForceInputs& inputs, const MeshView& mesh, Launch launch) {
  const MeshWindow fine = mesh.fine_window();
  float width = 0;  // of a patch, in fine points
  for (int axis = 0; axis < 3; ++axis) {
    width = std::max(width, static_cast<float>(fine.size[axis]) / static_cast<float>(inputs.grid.size[axis]));
  }
  // Atoms reach a tenth of that past either face. The rest is for their stencils, and for an origin that must be even.
  const float side = 1.2F * width + 5.3F;
  if (side <= 16) return launch(HalvedArguments<16>{inputs, mesh, fine});
  if (side <= 18) return launch(HalvedArguments<18>{inputs, mesh, fine});
  if (side <= 20) return launch(HalvedArguments<20>{inputs, mesh, fine});
  launch(HalvedArguments<24>{inputs, mesh, fine});
}

}  // namespace

void spread_halved(Device& device, const ForceInputs& inputs, const MeshView& mesh) {
  visit_side(inputs, mesh, [&]<int Side>(const HalvedArguments<Side>& a) {
    device.launch(spread_charges<Side>, inputs.patches, piece_threads, a.shared_bytes(), a);
  });
}

void gather_halved(Device& device, const ForceInputs& inputs, const MeshView& mesh) {
  visit_side(inputs, mesh,
             [&]<int Side>(const HalvedArguments<Side>& a) { launch_gathering(device, gather_forces<Side>, a); });
}

}  // namespace tessera::gpu
