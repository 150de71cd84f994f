// A bonded term or a restraint whose parameters differ between the states A and B.
#pragma once

#include <array>
#include <cstdint>

namespace tessera {

/// The parameters are mixed linearly, and then put into the usual formula; see core/bonded/perturbed.hpp.
struct PerturbedLaw {
  /// Each has the parameters in its comment, in nm, radians and kJ/mol.
  enum Shape : std::uint8_t {
    well,        // k, lower, upper, linear_above; of a distance, an angle or a dihedral
    morse,       // length, depth, beta
    periodic,    // k, phase
    polynomial,  // the six coefficients of Ryckaert and Bellemans
    of_vectors,  // k, angle; see `System::Restraint::multiplicity`
  };
  using Parameters = std::array<double, 6>;

  static constexpr double never_linear = 1e9;

  std::uint8_t shape;
  std::uint8_t reported;   // a term::Index
  std::uint8_t component;  // a lambda::Component
  std::int32_t multiplicity;
  std::array<Parameters, 2> ends;
};

}  // namespace tessera
