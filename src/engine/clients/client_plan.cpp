#include "src/engine/clients/client_plan.hpp"

#include <span>

namespace tessera {

void ClientPlan::broadcast(const World& world) {
  std::array<std::int64_t, 4> header = {steady, keeps_forces, std::ssize(calls), std::ssize(new_atoms)};
  world.broadcast(std::span<std::int64_t>(header));
  steady = header[0] != 0;
  keeps_forces = header[1] != 0;
  calls.resize(header[2]);
  world.broadcast(std::span(calls));

  auto entry = new_atoms.begin();
  for (std::int64_t left = header[3]; left > 0; --left) {
    std::array<std::int64_t, 4> sizes{};  // of the lists, and then the client
    if (world.is_root()) {
      const auto& [client, lists] = *entry++;
      sizes = {std::ssize(lists[0]), std::ssize(lists[1]), std::ssize(lists[2]), client};
    }
    world.broadcast(std::span<std::int64_t>(sizes));
    auto& lists = new_atoms[static_cast<int>(sizes[3])];
    for (int list = 0; list < 3; ++list) {
      lists[list].resize(sizes[list]);
      world.broadcast(std::span(lists[list]));
    }
  }
}

}  // namespace tessera
