#include "src/engine/settings/baths/schedule_text.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "core/error.hpp"
#include "src/engine/setup/ensemble.hpp"
#include "src/engine/setup/schedule.hpp"
#include "src/formats/text.hpp"

namespace tessera {
namespace {

struct TimedPoints {
  std::vector<std::pair<double, double>> points;  // ps and K
  bool repeats = false;
};

double kelvin(std::string_view text) {
  return value::parse_quantity(value::number(0, greatest_temperature, value::temperature).canonical(text, {}), {});
}

TimedPoints parse_points(std::string_view text) {
  TimedPoints found;
  std::vector<std::string_view> items = words(text);
  found.repeats = !items.empty() && folded(items.back()) == "repeat";
  if (found.repeats) items.pop_back();
  for (const std::string_view item : items) {
    const std::size_t colon = item.find(':');
    if (colon == std::string_view::npos) {
      throw InputError(fmt::format("expected TIME:TEMPERATURE, such as 50ps:300, found {}", in_quotes(item)));
    }
    const double time = value::parse_quantity(item.substr(0, colon), value::time);
    if (!std::isfinite(time) || time < (found.points.empty() ? 0 : found.points.back().first)) {
      throw InputError(fmt::format("times must rise from zero or more, and {} does not", in_quotes(item)));
    }
    found.points.emplace_back(time, kelvin(item.substr(colon + 1)));
  }
  if (found.points.empty()) throw InputError("expected points such as 0:100 50ps:300");
  return found;
}

std::string canonical_points(std::string_view text, const std::filesystem::path& /*folder*/) {
  const auto [points, repeats] = parse_points(text);
  std::vector<std::string> items;
  for (const auto& [time, temperature] : points)
    items.push_back(value::spelling(time) + ":" + value::spelling(temperature));
  if (repeats) items.emplace_back("repeat");
  return fmt::format("{}", fmt::join(items, " "));
}

}  // namespace

ValueType schedule_type() { return {"TIME:T...", canonical_points, ValueType::Words::joined}; }

TemperatureSchedule parse_schedule(std::string_view text, double dt) {
  if (text.find(':') == std::string_view::npos) return {{{0, kelvin(text)}}};
  const auto [points, repeats] = parse_points(text);
  TemperatureSchedule schedule{.repeats = repeats};
  for (const auto& [time, temperature] : points) {
    if (time / dt > static_cast<double>(most_steps)) throw InputError(fmt::format("{:g} ps are too many steps", time));
    schedule.points.push_back({std::llround(time / dt), temperature});
  }
  if (repeats && schedule.points.back().step == 0) throw InputError("points that repeat must span a step or more");
  return schedule;
}

}  // namespace tessera
