// Who holds a lock, as the lock's file says, and whether that process still runs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tessera {

struct LockHolder {
  enum class Life : std::uint8_t { alive, dead, unknown };

  std::string host;
  std::string kernel;  // the boot and the namespace, within which a process number has a meaning
  int process = 0;
  std::string birth;  // tells the process from a later one with its number
  std::string slurm_job;
  int slurm_restarts = 0;

  static LockHolder this_process();
  /// Reads what the member `text` writes, which more may follow. Returns nothing for any other text.
  static std::optional<LockHolder> parse(const std::string& text);
  std::string text() const;
  /// For messages.
  std::string description() const;

  /// Whether the holder still runs can be known only on its own node, or by a later start of its Slurm job.
  Life life() const;
};

}  // namespace tessera
