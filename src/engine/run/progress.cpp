#include "src/engine/run/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>

namespace tessera {
namespace {

std::string duration_text(double seconds) {
  const std::int64_t whole = std::llround(std::min(seconds, 1e15));
  if (whole < 3600) return fmt::format("{}m {:02}s", whole / 60, whole % 60);
  if (whole < 86400) return fmt::format("{}h {:02}m", whole / 3600, whole / 60 % 60);
  return fmt::format("{}d {:02}h", whole / 86400, whole / 3600 % 24);
}

std::string state_text(double time, const std::optional<Observation>& seen) {
  std::string text = time < 1000 ? fmt::format("{:.1f} ps", time) : fmt::format("{:.2f} ns", time / 1000);
  if (seen) text += fmt::format(", {:.1f} K", seen->temperature);
  if (seen && seen->volume > 0) text += fmt::format(", {:.0f} bar", seen->pressure.trace() / 3);
  return text;
}

}  // namespace

void Progress::update(std::int64_t step, const std::optional<Observation>& seen) {
  constexpr double bar_period = 0.2, longest_line_period = 300;  // seconds
  constexpr int bar_width = 10;
  const double elapsed = seconds_since(start_);
  const bool line_due = elapsed >= next_line_, bar_due = bar_ && elapsed >= next_bar_;
  if (step == first_step_ || !(line_due || bar_due)) return;

  const double done = static_cast<double>(step) / static_cast<double>(last_step_);
  const double left = elapsed * static_cast<double>(last_step_ - step) / static_cast<double>(step - first_step_);
  const std::string state = state_text(static_cast<double>(step) * dt_, seen);
  const std::string figures = fmt::format("{:.0f}%, {}, {:.1f} ns/day, {} left", std::floor(100 * done), state,
                                          speed(step), duration_text(left));
  if (line_due) {
    const std::string line = fmt::format("Step {} of {}: {}", step, last_step_, figures);
    bar_ ? log_.record(line) : log_.line(line);
    next_line_ = elapsed + std::min(elapsed, longest_line_period);
  }
  if (bar_due) {
    const std::string filled(static_cast<std::size_t>(done * bar_width), '#');
    log_.status(fmt::format("[{:{}}] {}", filled, bar_width, figures));
    next_bar_ = elapsed + bar_period;
  }
}

}  // namespace tessera
