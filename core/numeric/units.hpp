// The program's units are nm, ps, K, bar, kJ/mol, dalton, radians and the elementary charge.
#pragma once

#include <numbers>

namespace tessera::units {

inline constexpr double coulomb = 138.93545764438198;     // kJ/mol nm / e^2
inline constexpr double boltzmann = 0.00831446261815324;  // kJ/mol/K
inline constexpr double angstrom = 0.1;                   // nm
inline constexpr double kcal = 4.184;                     // kJ
inline constexpr double volt = 96.48533212331001;         // kJ/mol/e
inline constexpr double degree = std::numbers::pi / 180;  // radians
inline constexpr double bar = 0.0602214076;               // kJ/mol/nm^3
inline constexpr double gram_per_cm3 = 602.214076;        // dalton/nm^3

}  // namespace tessera::units
