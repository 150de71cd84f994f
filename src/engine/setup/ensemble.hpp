// The thermostat and the barostat that a run asks for.
#pragma once

#include <cstdint>
#include <string>

namespace tessera {

struct Problem;

inline constexpr double greatest_temperature = 1e4;  // K

enum class Thermostat : std::uint8_t { langevin, v_rescale, none };
enum class Barostat : std::uint8_t { none, c_rescale, monte_carlo };
/// Semi-isotropic coupling scales x and y together.
enum class PressureCoupling : std::uint8_t { isotropic, semi_isotropic, anisotropic };

/// The temperature and the Langevin friction are in `Integration`. The steps between actions are upper bounds; see
/// `coupling_interval`.
struct Ensemble {
  Thermostat thermostat = Thermostat::langevin;
  double thermostat_time = 0;  // ps
  int thermostat_every = 0;

  Barostat barostat = Barostat::none;
  PressureCoupling coupling = PressureCoupling::isotropic;
  double pressure = 0;         // bar
  double barostat_time = 0;    // ps
  double compressibility = 0;  // 1/bar
  int barostat_every = 0;
};

/// The greatest multiple of the rebuild interval that divides the schedule's period and is at most `most` steps, or
/// else the rebuild interval.
int coupling_interval(int most, int rebuild_interval);

/// For the log, such as "NVT at 300 K (langevin)".
std::string describe_ensemble(const Problem& problem);

}  // namespace tessera
