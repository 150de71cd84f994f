// Temperatures that change with time, as users write them: "0:100 50ps:400 1ns:300", and perhaps "repeat".
#pragma once

#include <string_view>

#include "src/engine/setup/temperature_schedule.hpp"
#include "src/options/value_types.hpp"

namespace tessera {

ValueType schedule_type();

/// Also takes a single temperature. Times are rounded to whole steps of `dt` ps. Throws InputError with the cause
/// alone.
TemperatureSchedule parse_schedule(std::string_view text, double dt);

}  // namespace tessera
