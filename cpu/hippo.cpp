#include "cpu/hippo.hpp"

#include "cpu/fft.hpp"
#include "cpu/hippo/mesh.hpp"
#include "cpu/hippo/tiles.hpp"
#include "domain/hippo/evaluator.hpp"

namespace tessera::cpu {
namespace {

struct Loops : TileLoops, MultipoleMeshLoops {
  using Exec = Host;
  using Pairs = cpu::Pairs;
  using Fft = cpu::Fft;
};

}  // namespace

std::unique_ptr<hippo::Terms> make_hippo(Host& host, const BackendSetup& setup, Store<Host>& store,
                                         Profiler<Host>& timed, const std::optional<Pairs>& pairs) {
  return std::make_unique<hippo::Evaluator<Loops>>(host, setup, store, timed, pairs);
}

}  // namespace tessera::cpu
