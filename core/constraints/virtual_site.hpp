// The position of a virtual site, and the chain rule that hands its force to its parents. `core/constraints/site.hpp`
// has the rules.
#pragma once

#include "core/constraints/group.hpp"
#include "core/numeric/vec.hpp"

namespace tessera {
namespace site_detail {

template <class Real>
TESSERA_INLINE Vec3<Real> combination(const float* p, const Vec3<Real>& r1, const Vec3<Real>& r2) {
  return mul_add(Real(p[0]), r1, Real(p[1]) * r2);
}

template <class Real>
struct Direction {
  Vec3<Real> unit;
  Real inverse_length;

  TESSERA_INLINE explicit Direction(const Vec3<Real>& v) : inverse_length(inverse_sqrt(norm2(v))) {
    unit = inverse_length * v;
  }
  /// The force on the vector, given that on its unit vector.
  TESSERA_INLINE Vec3<Real> pull_back(const Vec3<Real>& f) const {
    return inverse_length * mul_add(-dot(f, unit), unit, f);
  }
};

}  // namespace site_detail

/// From the first parent, given the vectors from it to the second and third.
template <class Real>
TESSERA_INLINE Vec3<Real> site_offset(const GroupSite& site, const Vec3<Real>& r1, const Vec3<Real>& r2) {
  using namespace site_detail;
  const float* p = site.p;
  const Vec3<Real> base = combination(p, r1, r2);
  if (site.kind == SiteKind::linear) return mul_add(Real(p[2]), cross(r1, r2), base);
  if (site.kind == SiteKind::fixed_distance) return Real(p[2]) * Direction(base).unit;
  const Vec3<Real> u = combination(p + 2, r1, r2);
  const Vec3<Real> ex = Direction(u).unit, ez = Direction(cross(u, combination(p + 4, r1, r2))).unit;
  return mul_add(Real(p[6]), ex, mul_add(Real(p[7]), cross(ez, ex), mul_add(Real(p[8]), ez, base)));
}

/// The shares of the second and third parents in the site's force `f`. The first takes the rest.
template <class Real>
TESSERA_INLINE void site_forces(const GroupSite& site, const Vec3<Real>& r1, const Vec3<Real>& r2, const Vec3<Real>& f,
                                Vec3<Real>& f1, Vec3<Real>& f2) {
  using namespace site_detail;
  const float* p = site.p;
  f1 = f2 = {};
  const auto share = [&](const float* weights, const Vec3<Real>& force) {
    f1 = mul_add(Real(weights[0]), force, f1);
    f2 = mul_add(Real(weights[1]), force, f2);
  };
  if (site.kind == SiteKind::linear) {
    f1 = Real(p[2]) * cross(r2, f);
    f2 = Real(p[2]) * cross(f, r1);
    share(p, f);
  } else if (site.kind == SiteKind::fixed_distance) {
    share(p, Real(p[2]) * Direction(combination(p, r1, r2)).pull_back(f));
  } else {
    const Vec3<Real> u = combination(p + 2, r1, r2), v = combination(p + 4, r1, r2);
    const Direction ex(u), ez(cross(u, v));
    const Vec3<Real> on_normal = ez.pull_back(mul_add(Real(p[7]), cross(ex.unit, f), Real(p[8]) * f));
    share(p, f);
    share(p + 2, ex.pull_back(mul_add(Real(p[7]), cross(f, ez.unit), Real(p[6]) * f)) + cross(v, on_normal));
    share(p + 4, cross(on_normal, u));
  }
}

}  // namespace tessera
