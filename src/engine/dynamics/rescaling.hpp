// The formulas of the thermostat and the barostats that act on sums over the whole system. Energies are in kJ/mol,
// volumes in nm^3 and pressures in kJ/mol/nm^3. A strain is the logarithm of the factor by which x, y or z is scaled.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <limits>

#include "core/geometry/cell.hpp"
#include "core/numeric/random.hpp"
#include "src/engine/setup/ensemble.hpp"

namespace tessera {

/// The random numbers of one purpose at one step, as a generator for the standard distributions.
class StepNoise {
 public:
  using result_type = std::uint32_t;  // NOLINT(readability-identifier-naming): the standard's name

  StepNoise(std::uint64_t seed, Purpose purpose, std::int64_t step) : seed_(seed), step_(step), purpose_(purpose) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
  result_type operator()() { return random_words(seed_, purpose_, step_, drawn_++).word[0]; }

 private:
  std::uint64_t seed_;
  std::int64_t step_;
  std::uint32_t drawn_ = 0;
  Purpose purpose_;
};

/// The kinetic energy after `elapsed` time constants of stochastic velocity rescaling (Bussi, Donadio and Parrinello,
/// J. Chem. Phys. 126, 014101, 2007). It is exact for any time and any number of degrees of freedom from one up.
double rescaled_kinetic_energy(double kinetic, double freedom, double thermal_energy, double elapsed, StepNoise& noise);

/// What a barostat holds the system at.
struct Bath {
  double thermal_energy, pressure;
  /// These two are the same for axes that are scaled together.
  Double3 pressure_excess{};    // of each axis
  Double3 compliance{1, 1, 1};  // each axis's share of the mobility
};

/// Bounds the drift of cell rescaling, for starts far from equilibrium, and trial moves, so that pair lists still
/// serve.
inline constexpr double greatest_strain = 0.005;

/// Each vector's x, y and z components are scaled, so a reduced cell stays reduced.
Cell strained(const Cell& cell, const Double3& strain);

/// The diagonal of the pressure tensor once the system has been scaled by a strain.
using StrainedPressure = std::function<Double3(const Double3& strain)>;

/// One step of stochastic cell rescaling (Bernetti and Bussi, J. Chem. Phys. 153, 114107, 2020) from `volume`. It calls
/// `pressure` once. `mobility` is the compressibility times the time constants that have elapsed.
Double3 rescaling_strain(PressureCoupling coupling, const Bath& bath, const StrainedPressure& pressure, double volume,
                         double mobility, StepNoise& noise);

/// Metropolis moves in the logarithms of the cell's edges. Checkpoints hold it as it lies in memory.
class VolumeMoves {
 public:
  struct Move {
    int set;  // of axes that are scaled together
    Double3 strain;
  };

  VolumeMoves() = default;
  /// Starts with moves that suit a liquid.
  VolumeMoves(double thermal_energy, double volume);

  Move propose(PressureCoupling coupling, StepNoise& noise) const;
  /// Whether to accept a move from `volume` that scales the positions of `bodies` bodies. The size of later moves
  /// adapts to the answer, ever more slowly, so that detailed balance is approached.
  bool judge(const Move& move, const Bath& bath, double volume, double energy_change, std::int64_t bodies,
             StepNoise& noise);

 private:
  std::array<double, 3> reach_{};  // the greatest strain, by set
  std::array<std::int64_t, 3> attempts_{};
};

}  // namespace tessera
