#include "gpu/device.cuh"
#include "gpu/fft.cuh"
#include "solver_on.hpp"

namespace tessera::mesh_test {

std::unique_ptr<AnySolver> make_device_solver(const BackendSetup& setup) {
  return std::make_unique<SolverOn<gpu::Device, gpu::Fft>>(setup, setup.transport);
}

}  // namespace tessera::mesh_test
