// Stands in for comm/cuda in a build without CUDA.
#include "comm/memory/space.hpp"
#include "core/error.hpp"

namespace tessera::comm {

std::unique_ptr<Space> make_device_space() { throw InputError("this build has no CUDA"); }

}  // namespace tessera::comm
