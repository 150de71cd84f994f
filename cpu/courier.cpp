#include "cpu/host.hpp"
#include "domain/courier_on.hpp"

namespace tessera {

template std::shared_ptr<Courier> make_courier(cpu::Host&, const BackendSetup&);

}  // namespace tessera
