#include "domain/courier_on.hpp"
#include "gpu/device.cuh"

namespace tessera {

template std::shared_ptr<Courier> make_courier(gpu::Device&, const BackendSetup&);

}  // namespace tessera
