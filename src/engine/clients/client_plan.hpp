// What every rank must know of the root's clients for one evaluation.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "comm/world.hpp"
#include "domain/clients/client_exchange.hpp"

namespace tessera {

struct ClientPlan {
  bool steady = true, keeps_forces = false;
  std::vector<ClientCall> calls;
  /// The lists of the clients whose atoms have changed since the last plan.
  std::map<int, std::array<std::vector<std::int32_t>, 3>> new_atoms;

  bool operator==(const ClientPlan&) const = default;
  /// Collective: every rank gets the root's.
  void broadcast(const World& world);
};

}  // namespace tessera
