// Stands in for NCCL in a build that has not found its header.
#include "comm/network.hpp"
#include "comm/node/node.hpp"

namespace tessera::comm {

std::unique_ptr<Network> make_nccl_network(const World& /*world*/, const Space& /*space*/) {
  throw Unavailable("this build has no NCCL");
}

}  // namespace tessera::comm
