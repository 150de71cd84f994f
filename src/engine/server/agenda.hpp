// What every rank must know of the root's clients for one evaluation.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "comm/world.hpp"
#include "domain/courier.hpp"

namespace tessera {

struct Agenda {
  bool steady = true, keeps_forces = false;
  std::vector<Call> calls;
  /// The lists of the clients whose atoms have changed since the last agenda.
  std::map<int, std::array<std::vector<std::int32_t>, 3>> new_atoms;

  bool operator==(const Agenda&) const = default;
  /// Collective: every rank gets the root's.
  void broadcast(const World& world);
};

}  // namespace tessera
