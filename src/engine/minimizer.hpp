// Energy minimisation on the constraints.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "src/engine/simulation.hpp"

namespace tessera {

struct MinimizationLimits {
  std::int64_t steps;  // evaluations of the forces after the first
  double tolerance;    // of the largest force, in kJ/mol/nm

  bool operator==(const MinimizationLimits&) const = default;
};

/// Checkpoints store it as it lies in memory.
struct Minimum {
  enum Reason : std::int32_t {
    tolerance,
    step_limit,
    no_progress,
    stopped
  };  // NOLINT(performance-enum-size): no padding
  static constexpr std::array<std::string_view, 4> reason_names = {"tolerance", "step_limit", "no_progress", "stopped"};

  std::int64_t steps;
  Reason reason;
  std::int32_t atom;  // that feels the largest force
  double largest_force, initial_potential;
};

/// Lists are rebuilt once an atom has moved half their buffer, which is chosen for dynamics. This widens it, if the
/// user has not chosen it and the cell has room.
void widen_lists_for_minimization(Problem& problem);

/// Collective. `simulation` is loaded, and is left at the last point that was accepted, at rest and with new lists.
/// It counts on from `earlier`, and asks `must_stop` after each line search, with the number of steps so far.
Minimum minimize(Simulation& simulation, const MinimizationLimits& limits, const std::optional<Minimum>& earlier,
                 const std::function<bool(std::int64_t)>& must_stop, Log& log);

}  // namespace tessera
