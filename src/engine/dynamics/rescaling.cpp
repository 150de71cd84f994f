#include "src/engine/dynamics/rescaling.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <span>

#include "core/numeric/units.hpp"

namespace tessera {
namespace {

/// The sets of axes that are scaled together, with 1 for a member.
std::span<const Double3> axis_sets(PressureCoupling coupling) {
  static constexpr Double3 sets[] = {{1, 1, 1}, {1, 1, 0}, {0, 0, 1}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  if (coupling == PressureCoupling::xy) return std::span(sets).subspan(1, 1);
  if (coupling == PressureCoupling::z) return std::span(sets).subspan(2, 1);
  const auto index = static_cast<std::size_t>(coupling);
  return std::span(sets).subspan(index * (index + 1) / 2, index + 1);
}

/// The value of the axes along which `set` is not zero.
double along(const Double3& set, const Double3& values) { return values[set.x != 0 ? 0 : set.y != 0 ? 1 : 2]; }
double sum(const Double3& v) { return v.x + v.y + v.z; }
double normal(StepNoise& noise) { return std::normal_distribution<double>()(noise); }

}  // namespace

// Each degree of freedom follows an Ornstein-Uhlenbeck process. One lies along the velocities and the rest across them.
double rescaled_kinetic_energy(double kinetic, double freedom, double thermal_energy, double elapsed,
                               StepNoise& noise) {
  const double renewed = -std::expm1(-elapsed) * thermal_energy;
  const double parallel = std::sqrt(std::exp(-elapsed) * kinetic) + std::sqrt(renewed / 2) * normal(noise);
  const double across = freedom > 1 ? std::gamma_distribution<double>((freedom - 1) / 2)(noise) : 0;
  return parallel * parallel + renewed * across;
}

Cell strained(const Cell& cell, const Double3& strain) {
  const double x = std::exp(strain.x), y = std::exp(strain.y), z = std::exp(strain.z);
  return {x * cell.ax, x * cell.bx, y * cell.by, x * cell.cx, y * cell.cy, z * cell.cz};
}

// With the atoms' fractions held, the strain lies in a well whose stiffness is the instantaneous modulus, five times
// the relaxed one in water. Let h be that modulus times the mobility. Taking the pressure after a share s of the noise
// makes the strain's variance (1 - s h)^2 / (1 - h / 2) times the exact one, so a quarter leaves only h^2 / 16.
Double3 rescaling_strain(PressureCoupling coupling, const Bath& bath, const StrainedPressure& pressure, double volume,
                         double mobility, StepNoise& noise) {
  Double3 strain{};
  for (const Double3& set : axis_sets(coupling)) {
    const double own = mobility * along(set, bath.compliance);
    strain += std::sqrt(2 * bath.thermal_energy * own / (3 * sum(set) * volume)) * normal(noise) * set;
  }
  const Double3 diagonal = pressure(0.25 * strain);
  for (const Double3& set : axis_sets(coupling)) {
    const double wanted = bath.pressure + along(set, bath.pressure_excess);
    const double drift = mobility * along(set, bath.compliance) / 3 * (dot(set, diagonal) / sum(set) - wanted);
    strain += std::clamp(drift, -greatest_strain, greatest_strain) * set;
  }
  return strain;
}

VolumeMoves::VolumeMoves(double thermal_energy, double volume) {
  constexpr double modulus = 1e5 * units::bar;  // of water, with no time to relax
  reach_.fill(std::min(std::sqrt(thermal_energy / (modulus * volume)), greatest_strain));
}

VolumeMoves::Move VolumeMoves::propose(PressureCoupling coupling, StepNoise& noise) const {
  const std::span<const Double3> sets = axis_sets(coupling);
  const int set = std::uniform_int_distribution<int>(0, static_cast<int>(sets.size()) - 1)(noise);
  return {set, std::uniform_real_distribution<double>(-reach_.at(set), reach_.at(set))(noise) * sets[set]};
}

bool VolumeMoves::judge(const Move& move, const Bath& bath, double volume, double energy_change, std::int64_t bodies,
                        StepNoise& noise) {
  constexpr double wanted_share = 0.4;
  const double pressure = bath.pressure + along(move.strain, bath.pressure_excess);
  const double growth = sum(move.strain), work = energy_change + pressure * volume * std::expm1(growth);
  // One more power of the volume comes from moving in its logarithm.
  const double log_odds = static_cast<double>(bodies + 1) * growth - work / bath.thermal_energy;
  const bool accepted = std::log(uniform<double>(noise())) < log_odds;

  const double gain = 1 / std::sqrt(static_cast<double>(4 + attempts_.at(move.set)++));
  double& reach = reach_.at(move.set);
  reach = std::min(reach * std::exp(gain * ((accepted ? 1 : 0) - wanted_share)), greatest_strain);
  return accepted;
}

}  // namespace tessera
