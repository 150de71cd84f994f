// The entry points of a build without CUDA.
#include <stdexcept>

#include "gpu/backend.hpp"

namespace tessera::gpu {
namespace {
constexpr const char* reason = "this build has no CUDA back end";
}

Devices find_devices() { return {{}, reason}; }
void use_device(int /*index*/) { throw std::logic_error(reason); }
std::unique_ptr<Backend> make_backend(const BackendSetup& /*setup*/) { throw std::logic_error(reason); }

}  // namespace tessera::gpu
