#include "core/error.hpp"
#include "gpu/hippo.cuh"

namespace tessera::gpu {

std::unique_ptr<hippo::Terms> make_hippo(Device& /*exec*/, const BackendSetup& /*setup*/, Store<Device>& /*store*/,
                                         Profiler<Device>& /*timed*/, const std::optional<Pairs>& /*pairs*/) {
  throw InputError("this back end does not have HIPPO");
}

}  // namespace tessera::gpu
