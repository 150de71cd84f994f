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
  /// Nothing unless it starts with what `text` gives.
  static std::optional<LockHolder> parse(const std::string& text);
  std::string text() const;
  /// For messages.
  std::string description() const;

  /// It is known on the holder's own node, and to a later start of the holder's Slurm job.
  Life life() const;
};

}  // namespace tessera
