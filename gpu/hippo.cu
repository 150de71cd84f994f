#include "domain/hippo/evaluator.hpp"
#include "gpu/fft.cuh"
#include "gpu/hippo.cuh"
#include "gpu/hippo/mesh.cuh"
#include "gpu/hippo/tiles.cuh"

namespace tessera::gpu {
namespace {

struct Loops : TileLoops, MultipoleMeshLoops {
  using Exec = Device;
  using Pairs = gpu::Pairs;
  using Fft = gpu::Fft;
};

}  // namespace

std::unique_ptr<hippo::Terms> make_hippo(Device& device, const BackendSetup& setup, Store<Device>& store,
                                         Profiler<Device>& timed, const std::optional<Pairs>& pairs) {
  return std::make_unique<hippo::Evaluator<Loops>>(device, setup, store, timed, pairs);
}

}  // namespace tessera::gpu
