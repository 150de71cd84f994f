#include "domain/hippo/evaluator.hpp"
#include "gpu/hippo/mesh.cuh"
#include "gpu/hippo/term.hpp"
#include "gpu/hippo/tiles.cuh"
#include "gpu/mesh/fft.cuh"
#include "gpu/pairs/pairs.cuh"

namespace tessera::gpu {
namespace {

struct Loops : TileLoops, MultipoleMeshLoops {
  using Exec = Device;
  using Pairs = gpu::Pairs;
  using Fft = gpu::Fft;
};

}  // namespace

std::any hippo_term_factory() { return TermFactory<Device, Pairs>(hippo::Evaluator<Loops>::make); }

}  // namespace tessera::gpu
