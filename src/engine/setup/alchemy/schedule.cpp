#include "src/engine/setup/alchemy/schedule.hpp"

#include <algorithm>

#include "src/engine/setup/schedule.hpp"

namespace tessera {

double LambdaColumn::slope(const Lambdas& slopes) const {
  double sum = 0;
  for (const lambda::Component component : components) sum += slopes.at(component);
  return sum;
}

double LambdaSwitch::place(std::int64_t step) const {
  if (step >= steps) return to;
  return mix({from, to}, static_cast<double>(step - step % steps_between_jumps) / static_cast<double>(steps));
}

std::optional<std::int64_t> LambdaSwitch::next_jump(std::int64_t step) const {
  return step < steps ? std::optional(std::min(steps, next_multiple(step, steps_between_jumps))) : std::nullopt;
}

Lambdas LambdaSchedule::along(double place) const {
  const double index = place * static_cast<double>(states.size() - 1);
  const auto below = static_cast<std::size_t>(index);
  const Lambdas &low = states.at(below), &high = states.at(std::min(below + 1, states.size() - 1));
  Lambdas between{};
  for (int k = 0; k < lambda::count; ++k)
    between.at(k) = mix({low.at(k), high.at(k)}, index - static_cast<double>(below));
  return between;
}

}  // namespace tessera
