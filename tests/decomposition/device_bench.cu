#include "gpu/executor/device.cuh"
#include "tests/decomposition/bench_impl.hpp"

namespace tessera::test {

std::unique_ptr<Bench> make_device_bench(const World& world, Transport& transport) {
  return std::make_unique<BenchImpl<gpu::Device>>(world, transport, transport);
}

}  // namespace tessera::test
