// The states of an alchemical change, and a run's place among them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/system/lambdas.hpp"

namespace tessera {

/// One list of lambdas, and so one dH/dlambda.
struct LambdaColumn {
  std::string_view name;
  std::vector<lambda::Component> components;  // that follow it; at least one

  double value(const Lambdas& state) const { return state.at(components.front()); }
  double slope(const Lambdas& slopes) const;
};

/// Switching out of equilibrium. Lambda goes through the states at an even pace, in small jumps whose work is exact.
struct LambdaSwitch {
  static constexpr int steps_between_jumps = 10;

  double from, to;  // places along the schedule, from 0 to 1
  std::int64_t steps;

  /// The place that holds from this step on.
  double place(std::int64_t step) const;
  /// The first step after this one at which the place changes, if any does.
  std::optional<std::int64_t> next_jump(std::int64_t step) const;
};

struct LambdaSchedule {
  std::vector<Lambdas> states;
  std::vector<double> solute_scales;  // REST2's, by state, if those differ
  std::vector<LambdaColumn> columns;
  Lambdas start{};
  std::optional<int> state;  // that of the start, if it is one
  std::optional<LambdaSwitch> switching;
  std::int64_t report_every = 0;  // steps

  /// Between the first state, at 0, and the last, at 1.
  Lambdas along(double place) const;
};

}  // namespace tessera
