#pragma once

#include "core/numeric/vec.hpp"

namespace tessera {

template <class Real>
TESSERA_INLINE Symmetric<Real> inverse(const Symmetric<Real>& m) {
  const auto [xx, yy, zz, xy, xz, yz] = m.value;
  const Vec3<Real> row0 = cross<Real>({xy, yy, yz}, {xz, yz, zz}), row1 = cross<Real>({xz, yz, zz}, {xx, xy, xz});
  const Real scale = Real(1) / dot({xx, xy, xz}, row0);
  return {{scale * row0.x, scale * row1.y, scale * mul_add(xx, yy, -(xy * xy)), scale * row0.y, scale * row0.z,
           scale * row1.z}};
}

template <class Real>
TESSERA_INLINE Vec3<Real> operator*(const Symmetric<Real>& m, const Vec3<Real>& v) {
  const auto [xx, yy, zz, xy, xz, yz] = m.value;
  return {dot({xx, xy, xz}, v), dot({xy, yy, yz}, v), dot({xz, yz, zz}, v)};
}

}  // namespace tessera
