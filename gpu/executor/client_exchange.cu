#include "domain/clients/client_exchange_impl.hpp"
#include "gpu/executor/device.cuh"

namespace tessera {

template std::shared_ptr<ClientExchange> make_client_exchange(gpu::Device&, const BackendSetup&);

}  // namespace tessera
