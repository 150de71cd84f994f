// The parameters of HIPPO's two Ewald sums.
#pragma once

#include <optional>

#include "core/geometry/cell.hpp"
#include "core/hippo/description.hpp"
#include "core/system/settings.hpp"

namespace tessera::hippo {

/// Of the B-splines on both meshes.
inline constexpr int spline_order = 6;

/// An Ewald sum with a Gaussian screen.
struct GaussianEwald {
  double beta = 0;    // 1/nm; zero without a box
  Double3 spacing{};  // of the mesh along each edge, at most, in nm
};

/// HIPPO also uses the cutoff and the switch distance.
struct Sums {
  GaussianEwald electrostatic, dispersion;
};

/// The description's own, for the cell of one copy; or those that meet `tolerance`, a relative RMS force error.
Sums choose_sums(const Description& description, const Cell& cell, double cutoff, std::optional<double> tolerance);

/// For a spacing that is `coarsening` times that of the sum. Throws InputError if it would be too large.
Int3 choose_mesh(const Cell& cell, const GaussianEwald& sum, double coarsening = 1);

}  // namespace tessera::hippo
