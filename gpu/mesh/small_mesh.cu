#include <cuda_pipeline_primitives.h>

#include "gpu/mesh/small_mesh.cuh"
#include "gpu/mesh/small_mesh.hpp"

namespace tessera::gpu {
namespace {

using small_mesh::Mesh;

constexpr int most_threads = 256;
constexpr std::size_t largest_plane = 96 * 1024;  // bytes; cuFFT is faster for larger ones

struct Block {
  __device__ static int thread() { return threadIdx.x; }
  __device__ static int threads() { return blockDim.x; }
  __device__ static void barrier() { __syncthreads(); }
  __device__ static float reciprocal(int count) { return __fdividef(1, static_cast<float>(count)); }
  __device__ static void copy_later(float* shared, const float* global) {
    __pipeline_memcpy_async(shared, global, sizeof(float));
  }
  /// A barrier that also waits for this thread's asynchronous copies to shared memory.
  __device__ static void await_input() {
    __pipeline_commit();
    __pipeline_wait_prior(0);
    await_earlier_kernels();
  }
};

template <class Stage>
__global__ void __launch_bounds__(most_threads, 4) run_stage(const __grid_constant__ Mesh mesh) {
  extern __shared__ Complex shared[];
  Stage::run(Block{}, mesh, blockIdx.x, shared);
}

Mesh shape_of(const Int3& size) {
  return {.x = small_mesh::plan_axis(size.x), .y = small_mesh::plan_axis(size.y), .z = small_mesh::plan_axis(size.z)};
}

}  // namespace

bool SmallMesh::serves(const Device& device, const Int3& size) {
  const Mesh mesh = shape_of(size);
  return mesh.x.length > 0 && mesh.y.length > 0 && mesh.z.length > 0 &&
         sizeof(Complex) * small_mesh::Plane::entries(mesh) <=
             std::min(largest_plane, device.properties().sharedMemPerBlockOptin);
}

SmallMesh::SmallMesh(Device& device, const Int3& size) : device_(device), size_(size) {
  for (int axis = 0; axis < 3; ++axis) device.upload(twiddles_[axis], make_twiddles(size[axis]));
  kept_.reserve(size.x * shape_of(size).columns());
}

const Complex* SmallMesh::convolve(std::int32_t* charge, float charge_per_quantum, const float* factor,
                                   Complex* spectrum, float* potential, bool keep) {
  using namespace small_mesh;
  Mesh mesh = shape_of(size_);
  mesh = {mesh.x,   mesh.y, mesh.z, charge, charge_per_quantum, factor, spectrum, keep ? kept_.data() : nullptr,
          potential};
  mesh.x.twiddle = twiddles_[0].data();
  mesh.y.twiddle = twiddles_[1].data();
  mesh.z.twiddle = twiddles_[2].data();
  const auto launch = [&](void (*kernel)(Mesh), int blocks, int threads, int entries) {
    device_.launch_early(kernel, blocks, std::min(divide_up(threads, warp_size) * warp_size, most_threads),
                         sizeof(Complex) * entries, mesh);
  };
  launch(run_stage<FromCharges>, size_.x, Plane::threads(mesh), Plane::entries(mesh));
  launch(run_stage<ThereAndBack>, divide_up(mesh.columns(), bundle_width), ThereAndBack::threads(mesh),
         ThereAndBack::entries(mesh));
  launch(run_stage<ToPotential>, size_.x, Plane::threads(mesh), Plane::entries(mesh));
  return mesh.charge_spectrum;
}

}  // namespace tessera::gpu
