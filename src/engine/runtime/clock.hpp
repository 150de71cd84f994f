// Wall time, and the speed of a simulation.
#pragma once

#include <chrono>
#include <cstdint>

namespace tessera {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// `dt` is in ps.
inline double ns_per_day(std::int64_t steps, double dt, double seconds) {
  return seconds > 0 ? static_cast<double>(steps) * dt * 86.4 / seconds : 0;
}

}  // namespace tessera
