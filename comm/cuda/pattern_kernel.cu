#include <algorithm>

#include "comm/cuda/pattern_kernel.hpp"
#include "comm/cuda/stream.hpp"

namespace tessera::comm {
namespace {

__global__ void pattern_kernel(Pattern pattern) {
  pattern(std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x, std::int64_t{gridDim.x} * blockDim.x);
}

}  // namespace

void load_pattern_kernel() {
  cudaFuncAttributes unused{};
  check(cudaFuncGetAttributes(&unused, pattern_kernel));
}

void launch_pattern_kernel(const Pattern& pattern, Stream stream) {
  constexpr std::int64_t block_size = 256, most_blocks = 1024;
  if (pattern.count == 0) return;
  const auto blocks = static_cast<unsigned>(std::min((pattern.count - 1) / block_size + 1, most_blocks));
  pattern_kernel<<<blocks, block_size, 0, as_cuda(stream)>>>(pattern);
  check(cudaGetLastError());
}

}  // namespace tessera::comm
