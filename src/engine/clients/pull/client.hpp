// The pull client: a potential on a distance, angle or dihedral of groups' centres, or on a group's RMSD.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/bonded/pull.hpp"
#include "src/engine/clients/client.hpp"

namespace tessera {

struct PullRequest {
  PullRule rule;  // but for what follows from the atoms
  std::vector<std::vector<int>> groups;
  bool by_mass = true;
  std::filesystem::path reference;  // of the RMSD; empty for the starting coordinates
};

constexpr bool is_angular(PullKind kind) { return kind == PullKind::angle || kind == PullKind::dihedral; }

std::unique_ptr<Client> make_pull_client(ClientContext& context, const PullRequest& request,
                                         const std::optional<std::string>& state);

}  // namespace tessera
