#include "src/engine/runtime/build_info.hpp"

namespace tessera {

std::string program_version() { return TESSERA_VERSION; }

std::string build_description() {
#ifdef TESSERA_CUDA
  return TESSERA_COMPILER ", CUDA " TESSERA_CUDA_VERSION;
#else
  return TESSERA_COMPILER ", without CUDA";
#endif
}

}  // namespace tessera
