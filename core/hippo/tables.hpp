// HIPPO's parameters compiled for the back ends.
#pragma once

#include <vector>

#include "core/hippo/description.hpp"
#include "core/hippo/records.hpp"

namespace tessera::hippo {

/// What HIPPO adds to a species. The moments are those in the local frame.
struct AtomType {
  Cloud<float> cloud;
  Amplitudes<float> amplitudes;
  VectorAnd<float> dipole;
  QuadrupolePart<float> quadrupole;
  float polarizability, transfer_rate, unused[2];
};

/// The induced dipole is the sum of tail[n] times order n. In the gradient, order l of one atom meets order m of
/// another with the weight tail[l + m + 1]. The eigenvectors of that matrix are the modes, each of which meets only
/// itself.
struct Extrapolation {
  int orders;
  float tail[max_orders];
  float mode[max_orders - 1][max_orders - 1];  // by mode and order, times the root of the eigenvalue's size
  float sign[max_orders - 1];                  // of the eigenvalue
};

Extrapolation make_extrapolation(const std::vector<double>& coefficients);

struct Tables {
  std::vector<AtomType> types;  // by species
  Extrapolation extrapolation;
};

}  // namespace tessera::hippo
