// The Monte Carlo barostats of a System.
#include <fmt/format.h>

#include "src/formats/openmm/forces.hpp"

namespace tessera::openmm {
namespace {

void read_anisotropic(const Element& force, System::Barostat& barostat) {
  barostat.coupling = "anisotropic";
  barostat.pressure = force.real("pressurex");
  if (force.real("pressurey") != barostat.pressure || force.real("pressurez") != barostat.pressure) {
    barostat.unsupported = "a pressure that differs between axes";
  }
  for (const char* axis : {"scalex", "scaley", "scalez"}) {
    if (!force.flag(axis, true)) barostat.unsupported = fmt::format("an axis of fixed length ({} is 0)", axis);
  }
}

void read_membrane(const Element& force, System::Barostat& barostat) {
  constexpr int xy_isotropic = 0, z_free = 0, z_fixed = 1;
  barostat.coupling = force.index("xymode", 2) == xy_isotropic ? "semi-isotropic" : "anisotropic";
  barostat.pressure = force.real("pressure");
  if (const int mode = force.index("zmode", 3); mode != z_free) {
    barostat.unsupported = mode == z_fixed ? "a fixed height (ZFixed)" : "a constant volume (ConstantVolume)";
  }
  if (const double tension = force.real("surfaceTension"); tension != 0) {
    barostat.unsupported = fmt::format("a surface tension of {:g} bar nm", tension);
  }
}

}  // namespace

bool is_barostat(std::string_view type) {
  return type == "MonteCarloBarostat" || type == "MonteCarloAnisotropicBarostat" ||
         type == "MonteCarloMembraneBarostat" || type == "MonteCarloFlexibleBarostat";
}

void read_barostat(const Element& force, System& system) {
  const std::string_view type = force.text("type");
  const int every = force.integer("frequency");
  if (every <= 0) return;  // OpenMM's way to turn it off
  if (system.barostat) {
    system.barostat->unsupported = fmt::format("a second barostat beside it, a {}", type);
    return;
  }
  System::Barostat barostat{.source = fmt::format("the {} at {}", type, force.place().text()),
                            .temperature = force.real("temperature"),
                            .every = every,
                            .coupling = "isotropic"};
  if (type == "MonteCarloAnisotropicBarostat") {
    read_anisotropic(force, barostat);
  } else if (type == "MonteCarloMembraneBarostat") {
    read_membrane(force, barostat);
  } else {
    barostat.pressure = force.real("pressure");
    if (type == "MonteCarloFlexibleBarostat") barostat.unsupported = "a cell whose angles change";
  }
  system.barostat = std::move(barostat);
}

}  // namespace tessera::openmm
