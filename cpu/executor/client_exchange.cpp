#include "cpu/executor/host.hpp"
#include "domain/clients/client_exchange_impl.hpp"

namespace tessera {

template std::shared_ptr<ClientExchange> make_client_exchange(cpu::Host&, const BackendSetup&);

}  // namespace tessera
