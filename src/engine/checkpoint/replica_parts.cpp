#include "src/engine/checkpoint/replica_parts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "src/engine/checkpoint/recorded_outputs.hpp"
#include "src/engine/checkpoint/state_sections.hpp"
#include "src/engine/checkpoint/stored_atoms.hpp"

namespace tessera {
namespace {

constexpr const char* count_section = "ensemble.replicas";

/// In bytes, within the atoms of all parts.
struct ByteRange {
  std::int64_t offset, size;
};

std::string range_section(int replica) { return "ensemble.atoms." + replica_tag(replica); }
std::string part_prefix(int replica) { return replica_tag(replica) + '/'; }

}  // namespace

std::string replica_tag(int replica) { return fmt::format("r{:03}", replica); }

std::vector<AtomState> join_parts(std::span<const ReplicaPart> parts, int replicas, Sections& ensemble) {
  constexpr std::int64_t atom_bytes = sizeof(AtomState);
  ensemble.put<std::int32_t>(count_section, replicas);
  std::vector<AtomState> atoms;
  for (const ReplicaPart& part : parts) {
    ensemble.put(range_section(part.replica),
                 ByteRange{atom_bytes * std::ssize(atoms), atom_bytes * std::ssize(*part.atoms)});
    atoms.insert(atoms.end(), (*part.atoms).begin(), (*part.atoms).end());
    for (const auto& [name, bytes] : part.sections.content) ensemble.content[part_prefix(part.replica) + name] = bytes;
    // PREFIX.r007.csv is thus known as a file of the run PREFIX.
    for (const std::string& extension : recorded_extensions(part.sections)) {
      record_size(ensemble, replica_tag(part.replica) + '.' + extension, recorded_size(part.sections, extension));
    }
  }
  const auto having = [&](const char* flag) {
    return std::ranges::count_if(parts, [&](const ReplicaPart& part) { return part.sections.has(flag); });
  };
  if (std::ssize(parts) < replicas || having(section::unfinished) > 0) ensemble.content[section::unfinished] = "";
  if (having(section::failed_start) == std::ssize(parts)) ensemble.content[section::failed_start] = "";
  return atoms;
}

bool is_of_ensemble(const CheckpointReader& checkpoint) { return checkpoint.sections().has(count_section); }

std::unique_ptr<CheckpointReader> open_part(const CheckpointReader& ensemble, int replica) {
  if (!ensemble.sections().has(range_section(replica))) return nullptr;
  const auto [offset, size] = ensemble.sections().get<ByteRange>(range_section(replica));
  return std::make_unique<CheckpointReader>(ensemble, part_prefix(replica), offset, size);
}

ReplicaPart load_part(CheckpointReader& part, int replica) {
  std::vector<AtomState> atoms(count_stored_atoms(part));
  read_stored_atoms(part, 0, atoms);  // all copies, as if they were one
  return {replica, part.sections(), Gathering<AtomState>::of(std::move(atoms))};
}

CheckpointReader part_to_start_from(const CheckpointReader& checkpoint, std::optional<int> replica) {
  if (!is_of_ensemble(checkpoint)) return checkpoint;
  const std::string path = checkpoint.path().string();
  const auto count = checkpoint.sections().get<std::int32_t>(count_section);
  if (!replica) {
    throw InputError(
        fmt::format("{0} holds {1} replicas; give --replicas {1}, and --replica K for one alone", path, count));
  }
  if (const auto part = open_part(checkpoint, *replica)) return *part;
  throw InputError(*replica < count ? fmt::format("{} lacks replica {}, which failed at its start", path, *replica)
                                    : fmt::format("{} holds only {} replicas", path, count));
}

}  // namespace tessera
