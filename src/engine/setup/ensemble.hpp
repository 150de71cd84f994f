// The thermostat and the barostat that a run asks for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/geometry/cell.hpp"
#include "src/engine/setup/temperature_schedule.hpp"

namespace tessera {

struct Problem;

inline constexpr double greatest_temperature = 1e4;  // K

enum class Thermostat : std::uint8_t { langevin, v_rescale, none };
enum class Barostat : std::uint8_t { none, c_rescale, monte_carlo };
/// Semi-isotropic coupling scales x and y together. `z` keeps the area, and `xy` the height.
enum class PressureCoupling : std::uint8_t { isotropic, semi_isotropic, anisotropic, z, xy };

/// The thermostat of a temperature group.
struct GroupThermostat {
  std::optional<TemperatureSchedule> schedule;  // without one, it follows the bath's temperature
  double time = 0;  // ps: the time constant of v-rescale, or the inverse of the friction. Zero leaves the group alone.
};

/// The temperature and the Langevin friction are in `Integration`. The steps between actions are upper bounds; see
/// `coupling_interval`.
struct Ensemble {
  Thermostat thermostat = Thermostat::langevin;
  double thermostat_time = 0;  // ps
  int thermostat_every = 0;
  std::optional<TemperatureSchedule> annealing;  // of the bath, in place of the ramp in `Integration`
  std::vector<GroupThermostat> groups;           // for each of `Model::temperature_groups`

  Barostat barostat = Barostat::none;
  PressureCoupling coupling = PressureCoupling::isotropic;
  double pressure = 0;         // bar
  double barostat_time = 0;    // ps
  double compressibility = 0;  // 1/bar
  int barostat_every = 0;
  Double3 pressure_excess{};    // bar: by how much each axis's pressure is above `pressure`
  Double3 compliance{1, 1, 1};  // each axis's share of `compressibility`
  double surface_tension = 0;   // bar nm, of each of two surfaces

  /// The same excess, with what the surface tension takes from x and y in this cell.
  Double3 pressure_excess_in(const Cell& cell) const {
    return pressure_excess - (2 * surface_tension / cell.cz) * Double3{1, 1, 0};
  }
  /// Whether the barostat changes the cell along that axis.
  bool scales(int axis) const;
  /// The highest temperature that annealing or a group asks for, or zero.
  double hottest_scheduled() const;
};

/// The steps in `time`, but no more than `most`. At 50, a thermostat costs only a few percent of a GPU's speed.
int steps_between_actions(double time, double dt, int most = 50);

/// The greatest multiple of the rebuild interval that divides the schedule's period and is at most `most` steps, or
/// else the rebuild interval.
int coupling_interval(int most, int rebuild_interval);

/// For the log, such as "NVT at 300 K (langevin)".
std::string describe_ensemble(const Problem& problem);

}  // namespace tessera
