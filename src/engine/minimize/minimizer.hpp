// Energy minimisation on the constraints.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "src/engine/dynamics/simulation.hpp"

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

  /// Whether it has come to an end of its own, converged or not, rather than being stopped from outside.
  bool finished() const { return reason != stopped; }
};

/// A minimisation rebuilds its pair lists once an atom has moved half of their buffer, and the buffer of `dynamics` is
/// narrow for that. The result has a wider one, unless the user has chosen the radius or the cell has no room, and it
/// has no outer lists.
Geometry geometry_for_minimization(const Problem& problem, Geometry dynamics);

/// Collective. `simulation` is loaded, and is left at the last point that was accepted, at rest and with new lists.
/// The steps count on from `earlier`. It asks `must_stop` after each line search, with the number of steps so far.
/// Clients are told that this and later evaluations are for a minimisation; see `ForceServer::set_minimizing`.
Minimum minimize(Simulation& simulation, const MinimizationLimits& limits, const std::optional<Minimum>& earlier,
                 const std::function<bool(std::int64_t)>& must_stop, Log& log);

}  // namespace tessera
