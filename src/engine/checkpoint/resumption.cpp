#include "src/engine/checkpoint/resumption.hpp"

#include <fmt/format.h>

#include <vector>

namespace tessera {

std::unique_ptr<CheckpointReader> open_newest_checkpoint(const std::filesystem::path& path, Log& log) {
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

void require_same_run(const CheckpointReader& checkpoint, const RunIdentity& identity) {
  const std::vector<std::string> changes = identity_changes(identity, checkpoint.sections());
  if (changes.empty()) return;
  throw InputError(fmt::format(
      "{0} belongs to another run: {1}. Choose another --output, or remove that run's files. To carry on from its "
      "state with new settings, give --coordinates {0} as well",
      checkpoint.path().string(), fmt::join(changes, "; ")));
}

}  // namespace tessera
