#include "cpu/backend.hpp"

#include "cpu/bonded/tuples.hpp"
#include "cpu/dynamics/integrator.hpp"
#include "cpu/mesh/fft.hpp"
#include "cpu/mesh/mesh_kernels.hpp"
#include "cpu/pairs/pairs.hpp"
#include "domain/domain.hpp"

namespace tessera::cpu {
namespace {

struct Kernels {
  using Exec = Host;
  using Pairs = cpu::Pairs;
  using Tuples = cpu::Tuples;
  using MeshKernels = cpu::MeshKernels;
  using Fft = cpu::Fft;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const BackendSetup& setup) { return std::make_unique<Domain<Kernels>>(setup); }

}  // namespace tessera::cpu
