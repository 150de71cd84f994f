#include "src/engine/resumption.hpp"

#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "src/engine/agreement.hpp"
#include "src/engine/state_sections.hpp"
#include "src/engine/stored_atoms.hpp"

namespace tessera {
namespace {

constexpr const char* system_section = "input.system";
constexpr const char* coordinates_section = "input.coordinates";
constexpr std::string_view setting_prefix = "option.";

std::string setting_section(const std::string& name) { return std::string(setting_prefix) + name; }

std::vector<std::string> differences(const RunIdentity& now, const Sections& then) {
  if (then.get<std::uint64_t>(system_section) != now.system) return {"the system has changed"};
  if (then.get<std::uint64_t>(coordinates_section) != now.coordinates) return {"the starting coordinates have changed"};
  std::vector<std::string> found;
  for (const auto& [name, setting] : now.settings) {
    const std::string section = setting_section(name);
    if (then.has(section) ? then.text(section) == setting.value : setting.is_default) continue;
    found.push_back(
        fmt::format("{} was {} and is now {}", name, then.has(section) ? then.text(section) : "unused", setting.value));
  }
  for (const auto& [section, value] : then.content) {
    if (!section.starts_with(setting_prefix)) continue;
    const std::string name = section.substr(setting_prefix.size());
    if (!now.settings.contains(name)) found.push_back(fmt::format("{} was {} and is now unused", name, value));
  }
  return found;
}

std::unique_ptr<CheckpointReader> newest_sound(const std::filesystem::path& path, Log& log) {
  std::vector<std::string> damage;
  for (const std::filesystem::path& candidate : {path, previous_checkpoint(path)}) {
    if (std::error_code ignored; !std::filesystem::exists(candidate, ignored)) continue;
    try {
      auto checkpoint = std::make_unique<CheckpointReader>(candidate);
      if (candidate != path) {
        log.warn(fmt::format("{}; using the previous checkpoint, {}",
                             damage.empty() ? path.string() + " is missing" : damage.front(), candidate.string()));
      }
      return checkpoint;
    } catch (const DamagedCheckpoint& error) {
      damage.emplace_back(error.what());
    }
  }
  if (!damage.empty()) throw InputError(fmt::format("{}; no other is left to resume from", fmt::join(damage, "; ")));
  return nullptr;
}

/// Collective. The root's sections, on every rank.
Sections shared(const World& world, const Sections& sections) {
  auto entry = sections.content.begin();
  Sections all;
  for (std::int64_t left = world.reduce(std::ssize(sections.content), Reduction::max); left > 0; --left) {
    std::pair<std::string, std::string> section;
    if (world.is_root()) section = *entry++;
    world.broadcast(section.first);
    world.broadcast(section.second);
    all.content.insert(std::move(section));
  }
  return all;
}

}  // namespace

void save_identity(const RunIdentity& identity, Sections& sections) {
  sections.put(system_section, identity.system);
  sections.put(coordinates_section, identity.coordinates);
  if (!identity.atom_names.empty()) sections.content[section::atom_names] = identity.atom_names;
  for (const auto& [name, setting] : identity.settings) sections.content[setting_section(name)] = setting.value;
}

std::unique_ptr<CheckpointReader> find_checkpoint(const std::filesystem::path& path, const RunIdentity& identity,
                                                  Log& log) {
  std::unique_ptr<CheckpointReader> checkpoint = newest_sound(path, log);
  if (!checkpoint) return nullptr;
  if (const std::vector<std::string> changes = differences(identity, checkpoint->sections()); !changes.empty()) {
    throw InputError(fmt::format(
        "{0} belongs to another run: {1}. Choose another --output, or remove that run's files. To carry on from its "
        "state with new settings, give --coordinates {0} as well",
        checkpoint->path().string(), fmt::join(changes, "; ")));
  }
  return checkpoint;
}

void resume(Simulation& simulation, CheckpointReader* checkpoint) {
  const World& world = simulation.world();
  simulation.restore(shared(world, checkpoint != nullptr ? checkpoint->sections() : Sections{}),
                     [&](int copy, std::span<AtomState> atoms) {
                       if (checkpoint != nullptr) read_stored_atoms(*checkpoint, copy, atoms);
                       world.broadcast(atoms);
                     });
}

void save_state(Simulation& simulation, const std::filesystem::path& path, const RunIdentity& identity,
                Sections sections) {
  simulation.save(sections);
  save_identity(identity, sections);
  const std::vector<AtomState> atoms = simulation.backend().gather_atoms();
  on_root(simulation.world(), [&] { write_checkpoint(path, sections, std::as_bytes(std::span(atoms))); });
}

}  // namespace tessera
