// The lines of a topology that have other parameters in state B.
#pragma once

#include <span>
#include <vector>

#include "src/formats/gromacs/terms.hpp"

namespace tessera::gromacs {

/// A line's parameters, as many for each state.
struct EndParameters {
  std::vector<double> a, b;
};

/// Adds the line to the molecule's perturbed terms. Returns the parameters with which it is then read as usual: those
/// of state A without a force, so that a bond still joins its atoms and may become a constraint. Fails for a term that
/// cannot have a state B.
std::vector<double> add_perturbed(const TermLine& line, std::span<const int> atoms, int function, EndParameters ends);

/// The coefficients of Ryckaert and Bellemans that OPLS's four Fourier coefficients stand for.
std::array<double, 6> fourier_as_polynomial(std::span<const double> f);

}  // namespace tessera::gromacs
