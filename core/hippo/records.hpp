// The shapes in which HIPPO keeps per-atom data: four numbers each, so that one load fetches a record.
#pragma once

#include "core/numeric/vec.hpp"

namespace tessera::hippo {

/// A vector, and a number that travels with it. `Real` is a scalar or a vector pack, here and in all of hippo/.
template <class Real>
struct alignas(4 * sizeof(Real)) VectorAnd {
  Vec3<Real> vector;
  Real extra;
};

/// Net and valence charges in e, and the decay rates of the valence and repulsion densities in 1/nm.
template <class Real>
struct alignas(4 * sizeof(Real)) Cloud {
  Real charge, valence, alpha, zeta;
};

/// What repulsion, dispersion and charge transfer multiply together.
template <class Real>
struct alignas(4 * sizeof(Real)) Amplitudes {
  Real repulsion, repulsion_charge, dispersion, transfer;
};

/// Four of a quadrupole's five numbers. The fifth, yz, travels with the dipole.
template <class Real>
struct alignas(4 * sizeof(Real)) QuadrupolePart {
  Real xx, yy, xy, xz;
};

/// A dipole in e nm and a traceless quadrupole in e nm^2, one third of Buckingham's.
template <class Real>
struct Moments {
  Vec3<Real> dipole;
  Vec3<Real> row[3];
};

template <class Real>
TESSERA_INLINE Moments<Real> unpacked(const VectorAnd<Real>& dipole, const QuadrupolePart<Real>& q) {
  return {dipole.vector, {{q.xx, q.xy, q.xz}, {q.xy, q.yy, dipole.extra}, {q.xz, dipole.extra, -(q.xx + q.yy)}}};
}

/// A symmetric matrix times a vector.
template <class Real>
TESSERA_INLINE Vec3<Real> times(const Vec3<Real> (&row)[3], const Vec3<Real>& v) {
  return {dot(row[0], v), dot(row[1], v), dot(row[2], v)};
}

/// The moments after a linear map of vectors.
template <class Real, class Map>
TESSERA_INLINE Moments<Real> mapped(const Moments<Real>& moments, Map map) {
  Moments<Real> result{map(moments.dipole), {}};
  const Vec3<Real> half[] = {map(moments.row[0]), map(moments.row[1]), map(moments.row[2])};
  TESSERA_UNROLL
  for (int k = 0; k < 3; ++k) result.row[k] = map(Vec3<Real>{half[0][k], half[1][k], half[2][k]});
  return result;
}

}  // namespace tessera::hippo
