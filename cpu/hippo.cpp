#include "cpu/hippo.hpp"

#include "core/error.hpp"

namespace tessera::cpu {

std::unique_ptr<hippo::Terms> make_hippo(Host& /*exec*/, const BackendSetup& /*setup*/, Store<Host>& /*store*/,
                                         Profiler<Host>& /*timed*/, const std::optional<Pairs>& /*pairs*/) {
  throw InputError("this back end does not have HIPPO");
}

}  // namespace tessera::cpu
