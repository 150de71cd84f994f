#include "tests/support/test_world.hpp"

#include <algorithm>

#ifdef TESSERA_CUDA
#include <cuda_runtime_api.h>
#endif

namespace tessera {
namespace {

bool select_device() {
#ifdef TESSERA_CUDA
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0 &&
         cudaSetDevice(test_world().local_rank() % count) == cudaSuccess;
#else
  return false;
#endif
}

}  // namespace

const std::vector<Memory>& available_memories() {
  static const std::vector<Memory> memories = test_world().reduce(select_device() ? 1 : 0, Reduction::min) == 1
                                                  ? std::vector{Memory::host, Memory::device}
                                                  : std::vector{Memory::host};
  return memories;
}

bool is_available(Memory memory) {
  return memory == Memory::host || std::ranges::count(available_memories(), memory) > 0;
}

std::ostream& operator<<(std::ostream& out, Memory memory) {
  return out << (memory == Memory::host ? "host" : "device");
}

}  // namespace tessera
