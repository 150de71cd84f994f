// A perturbed atom's charge belongs on the mesh, but its pairs have a soft core and a kernel of their own. It therefore
// carries its charge scaled down so far that ordinary pairs get no force from it, and the mesh scales it up again.
// That spares the pair kernel a test, and the mesh a second array of atoms.
#pragma once

#include <cmath>

#include "core/numeric/math.hpp"

namespace tessera {

/// In e. A topology's smaller charges are rounding errors, and count as zero.
inline constexpr double least_charge = 0x1p-30;

TESSERA_INLINE float hidden_from_pairs(float charge) { return 0x1p-64F * charge; }

/// `Real` is a scalar or a vector pack.
template <class Real>
TESSERA_INLINE auto is_hidden_from_pairs(Real carried) {
  using std::abs;
  return abs(carried) < Real(0x1p-50F);
}

/// From the charge that an atom carries.
template <class Real>
TESSERA_INLINE Real mesh_charge(Real carried) {
  return select(is_hidden_from_pairs(carried), Real(0x1p64F) * carried, carried);
}

}  // namespace tessera
