// Counting steps. Whatever recurs does so on multiples of an interval, so that a restart changes nothing.
#pragma once

#include <cstdint>

namespace tessera {

/// Every rebuild interval divides this number of steps.
inline constexpr int schedule_period = 100;

/// The greatest step that a user may ask for. It leaves room to count past it in 64 bits.
inline constexpr std::int64_t most_steps = 1'000'000'000'000'000;

/// The first multiple of `interval` after `step`.
constexpr std::int64_t next_multiple(std::int64_t step, std::int64_t interval) {
  return (step / interval + 1) * interval;
}

/// Whether something that recurs every `interval` steps falls on `step`. An interval of zero means never.
constexpr bool falls_on(std::int64_t step, std::int64_t interval) { return interval > 0 && step % interval == 0; }

}  // namespace tessera
