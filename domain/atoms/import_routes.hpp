// Finds which ranks must exchange the values of atoms that are linked by global index, wherever those atoms live.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "comm/world.hpp"

namespace tessera {

/// An owned atom that needs another rank's atom. That rank must have the opposite link.
struct AtomLink {
  std::int32_t atom;  // local
  std::int32_t id, foreign_id;
};

struct AtomExport {
  std::int32_t atom;        // local
  std::int32_t rank, slot;  // the receiver, and the place in its message
};

struct AtomImport {
  std::int32_t id;
  std::int32_t slot;  // among the values that arrive from all ranks
};

struct ImportRoutes {
  std::vector<AtomExport> exports;
  std::vector<AtomImport> imports;           // by ascending global index
  std::vector<std::int64_t> sent, received;  // the numbers of atoms, by rank
};

/// Collective. Links may repeat.
ImportRoutes route_imports(const World& world, std::span<const AtomLink> links);

}  // namespace tessera
