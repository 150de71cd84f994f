// What a transport is built on. Tests put faulty parts here.
#pragma once

#include <functional>
#include <memory>

#include "comm/memory/space.hpp"
#include "comm/network.hpp"

namespace tessera::comm {

struct Hardware {
  Memory memory;
  std::unique_ptr<Space> space;
  /// As `make_nccl_network`. Empty if NCCL cannot serve this memory.
  std::function<std::unique_ptr<Network>(const World&, Space&)> make_nccl;
};

Hardware real_hardware(Memory memory);

/// As `make_transport`.
std::unique_ptr<Transport> make_transport_on(const World& world, TransportKind kind, Hardware hardware);

}  // namespace tessera::comm
