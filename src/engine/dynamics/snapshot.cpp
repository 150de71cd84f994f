#include "src/engine/dynamics/snapshot.hpp"

#include <fmt/format.h>

#include "src/engine/checkpoint/stored_atoms.hpp"
#include "src/engine/clients/force_server.hpp"
#include "src/engine/runtime/agreement.hpp"

namespace tessera {
namespace {

/// Collective. The root's sections, on every rank.
Sections shared(const World& world, const Sections& sections) {
  auto entry = sections.content.begin();
  const std::int64_t count = world.is_root() ? std::ssize(sections.content) : 0;
  Sections all;
  for (std::int64_t left = world.reduce(count, Reduction::max); left > 0; --left) {
    std::pair<std::string, std::string> section;
    if (world.is_root()) section = *entry++;
    world.broadcast(section.first);
    world.broadcast(section.second);
    all.content.insert(std::move(section));
  }
  return all;
}

}  // namespace

Snapshot take_snapshot(Simulation& simulation, const RunIdentity& identity) {
  simulation.check();
  Snapshot snapshot{.atoms = simulation.backend().gather_atoms()};
  simulation.save(snapshot.sections);
  save_identity(identity, snapshot.sections);
  if (ForceServer* server = simulation.server()) server->save(simulation.step(), snapshot.sections);
  return snapshot;
}

void restore_snapshot(Simulation& simulation, const Snapshot& snapshot, const RunIdentity& identity) {
  const World& world = simulation.world();
  on_root(world, [&] {
    if (std::ssize(snapshot.atoms) != simulation.problem().atoms()) {
      throw InputError(fmt::format("the snapshot has {} atoms, and the system has {}", snapshot.atoms.size(),
                                   simulation.problem().atoms()));
    }
    if (const std::vector<std::string> changes = identity_changes(identity, snapshot.sections); !changes.empty()) {
      throw InputError(fmt::format("the snapshot is of another simulation: {}", fmt::join(changes, "; ")));
    }
  });
  restore_state(simulation, snapshot.sections, snapshot.atoms);
}

void restore_state(Simulation& simulation, const Sections& sections, std::span<const AtomState> atoms) {
  simulation.restore(shared(simulation.world(), sections), atoms_from_root(simulation.world(), atoms));
}

void save_checkpoint(Simulation& simulation, const std::filesystem::path& path, const RunIdentity& identity,
                     Sections sections) {
  simulation.save(sections);
  save_identity(identity, sections);
  const std::vector<AtomState> atoms = simulation.backend().gather_atoms();
  on_root(simulation.world(), [&] { write_checkpoint(path, sections, std::as_bytes(std::span(atoms))); });
}

void restore_checkpoint(Simulation& simulation, CheckpointReader* checkpoint) {
  const World& world = simulation.world();
  simulation.restore(shared(world, checkpoint != nullptr ? checkpoint->sections() : Sections{}),
                     [&](int copy, std::span<AtomState> atoms) {
                       if (checkpoint != nullptr) read_stored_atoms(*checkpoint, copy, atoms);
                       world.broadcast(atoms);
                     });
}

}  // namespace tessera
