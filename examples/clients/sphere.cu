// A CUDA client: a spherical wall that keeps atoms within a radius of the origin.
//
//   --client "./libsphere.so water 2.5 1000"
//
// U = k/2 (r - radius)^2 for each atom that is outside.
#include <tessera/client.h>

#include <cstdlib>

namespace {

constexpr int threads = 128;

struct Sphere {
  double radius, k;  // nm and kJ/mol/nm^2
};

// One block adds in one order. Atomic additions of doubles would give other bits in each run.
__device__ double block_sum(double value) {
  __shared__ double shares[threads];
  shares[threadIdx.x] = value;
  for (int half = threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) shares[threadIdx.x] += shares[threadIdx.x + half];
  }
  return shares[threadIdx.x];  // the first thread's is the total
}

__global__ void push_inwards(Sphere sphere, tessera_frame frame) {
  double energy = 0, virial[3][3] = {};
  for (int atom = threadIdx.x; atom < frame.read_count; atom += threads) {
    const double* x = frame.positions + 3 * atom;
    const double r = norm3d(x[0], x[1], x[2]), excess = r - sphere.radius;
    if (excess <= 0) continue;
    energy += sphere.k / 2 * excess * excess;
    for (int axis = 0; axis < 3; ++axis) {
      const double force = -sphere.k * excess * x[axis] / r;
      frame.forces[3 * atom + axis] = force;
      for (int row = 0; row < 3; ++row) virial[row][axis] += x[row] * force;
    }
  }
  energy = block_sum(energy);
  if (threadIdx.x == 0) frame.result->energy = energy;
  for (int k = 0; k < 9; ++k) {
    const double total = block_sum(virial[k / 3][k % 3]);
    if (threadIdx.x == 0) frame.result->virial[k / 3][k % 3] = total;
  }
}

/// Zero if the text is no number.
double number(const char* text) {
  char* end = nullptr;
  const double value = std::strtod(text, &end);
  return *end == '\0' ? value : 0;
}

int create(const tessera_server* server, int argc, const char* const* argv, const void*, size_t, void** self) {
  if (argc != 4 || !(number(argv[2]) > 0 && number(argv[3]) > 0)) {
    return server->fail(server, "expected a selection, a radius and a force constant");
  }
  const int32_t* atoms = nullptr;
  int32_t count = 0;
  if (server->select(server, argv[1], &atoms, &count) != TESSERA_OK) return TESSERA_FAILED;
  server->set_atoms(server, TESSERA_READ_ATOMS, atoms, count);
  server->set_atoms(server, TESSERA_PUSHED_ATOMS, atoms, count);
  *self = new Sphere{number(argv[2]), number(argv[3])};
  return TESSERA_OK;
}

int launch(void* self, const tessera_frame* frame) {
  push_inwards<<<1, threads, 0, static_cast<cudaStream_t>(frame->stream)>>>(*static_cast<Sphere*>(self), *frame);
  return cudaGetLastError() == cudaSuccess ? TESSERA_OK : TESSERA_FAILED;
}

}  // namespace

const tessera_client* tessera_client_entry() {
  static tessera_client client{TESSERA_CLIENT_API_VERSION, TESSERA_RECORDABLE};
  client.create = create;
  client.launch = launch;
  client.destroy = [](void* self) { delete static_cast<Sphere*>(self); };
  return &client;
}
