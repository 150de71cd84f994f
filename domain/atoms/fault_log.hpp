// Where kernels report what went wrong.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "core/numeric/atomic.hpp"
#include "domain/backend.hpp"

namespace tessera {

/// Keeps the earliest fault, and among those of one step the same one on any number of ranks.
struct FaultLog {
  std::int64_t* word;         // zero without a fault; earlier faults are larger, so ranks combine it by a maximum
  const std::int64_t* clock;  // the step at which the work now running began

  static constexpr std::int64_t step_mask = (std::int64_t{1} << 29) - 1;
  static constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();

  TESSERA_INLINE void report(Fault::Kind kind, std::int32_t atom, int steps_on = 0) const {
    atomic_max(word,
               largest - (((*clock + steps_on) & step_mask) << 33 | static_cast<std::int64_t>(kind) << 31 | atom));
  }

  /// No fault, but a sign that the steps should be exact; see domain/atoms/force_sums.hpp. It sets the word after
  /// `word`.
  TESSERA_INLINE void note_large_force() const { atomic_max(word + 1, 1); }

  static std::optional<Fault> decode(std::int64_t value, std::int64_t present_step) {
    if (value == 0) return std::nullopt;
    const std::int64_t key = largest - value;
    return Fault{static_cast<Fault::Kind>(key >> 31 & 3), present_step - ((present_step - (key >> 33)) & step_mask),
                 static_cast<std::int32_t>(key & std::numeric_limits<std::int32_t>::max())};
  }
};

}  // namespace tessera
