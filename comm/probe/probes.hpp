// The tests that a way to communicate must pass when a transport starts. They are collective and end within seconds.
#pragma once

#include <chrono>
#include <memory>

#include "comm/network.hpp"
#include "comm/node/node.hpp"

namespace tessera::comm {

/// How long a probe waits for a peer: TESSERA_PROBE_TIMEOUT, or a default.
std::chrono::milliseconds probe_limit(const World& world);

/// Sends patterns through a channel's mailboxes, through a sum if the node is the whole world, and by atomics into a
/// window if `with_atomics`. Throws Unavailable.
void probe_mailboxes(const World& world, const Node& node, Space& space, bool with_atomics,
                     std::chrono::milliseconds limit);

/// Connects the network, and sends patterns through it to ranks outside the node and in sums. Returns it under
/// supervision; see SupervisedNetwork. Throws Unavailable.
std::unique_ptr<Network> probe_network(const World& world, const Node& node, Space& space,
                                       std::unique_ptr<Network> library, std::chrono::milliseconds limit);

}  // namespace tessera::comm
