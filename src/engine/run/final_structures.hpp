// The option final-structure, for the commands that end with a checkpoint.
#pragma once

#include <filesystem>
#include <vector>

#include "src/engine/context/job.hpp"
#include "src/engine/output/run_settings.hpp"
#include "src/engine/setup/problem.hpp"

namespace tessera {

/// Members are collective unless they say otherwise.
class FinalStructures {
 public:
  /// Throws InputError now, before the work, if a file could not or must not be written. Borrows the job.
  explicit FinalStructures(Job& job);
  /// Call it once the checkpoint holds the final state.
  void write(const RunSettings& settings, const Problem& problem) const;
  /// On the root. The same from a checkpoint that is open already.
  void write(CheckpointReader& checkpoint, const RunSettings& settings, const Problem& problem) const;

  const std::vector<std::filesystem::path>& files() const { return files_; }

 private:
  Job& job_;
  std::vector<std::filesystem::path> files_;
};

}  // namespace tessera
