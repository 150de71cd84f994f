// How long a run lasts and what it writes.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tessera {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// `dt` is in ps.
inline double ns_per_day(std::int64_t steps, double dt, double seconds) {
  return seconds > 0 ? static_cast<double>(steps) * dt * 86.4 / seconds : 0;
}

/// What must not change when a run resumes.
struct RunIdentity {
  struct Setting {
    std::string value;
    bool is_default;  // and so what a checkpoint from before this option existed implies
  };
  std::uint64_t system = 0, coordinates = 0;  // fingerprints
  std::map<std::string, Setting> settings;    // by option name
  std::string atom_names;                     // not compared, but kept for later stages if the topology has none
};

struct RunSettings {
  std::int64_t steps = 0;  // the total to reach
  std::filesystem::path prefix;
  std::int64_t energy_every = 0, trajectory_every = 0, checkpoint_every = 0;  // zero for never
  std::int64_t dipoles_every = 0;                                             // likewise
  std::string trajectory_format;
  std::vector<int> trajectory_atoms;  // of one copy, ascending; empty for all
  std::optional<double> max_seconds;
  Clock::time_point job_start = Clock::now();
  bool progress_bar = false;
  RunIdentity identity;

  std::filesystem::path file(const std::string& extension) const { return prefix.string() + '.' + extension; }
};

}  // namespace tessera
