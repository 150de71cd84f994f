// Local frames: turning an atom's moments into the laboratory's axes, and its torque into forces on the frame's atoms.
#pragma once

#include "core/hippo/records.hpp"
#include "core/hippo/tuples.hpp"

namespace tessera::hippo {

/// The z axis lies along a vector A, and the x axis along the part of a vector B that is perpendicular to it. Both are
/// sums of unit vectors towards the frame's atoms.
template <class Real>
class Axes {
 public:
  using Shape = LocalFrame::Shape;

  /// `arm` holds the offsets of the z, x and y atoms. Unused ones are zero.
  TESSERA_INLINE Axes(Shape shape, const Vec3<Real> (&arm)[3]) : shape_(shape) {
    Vec3<Real> a{}, b{};
    TESSERA_UNROLL
    for (int k = 0; k < 3; ++k) {
      inverse_length_[k] = in_a(k) || in_b(k) ? inverse_sqrt(norm2(arm[k])) : 0;
      unit_[k] = inverse_length_[k] * arm[k];
      if (in_a(k)) a += unit_[k];
      if (in_b(k)) b += unit_[k];
    }
    if (shape == Shape::laboratory) a = {0, 0, 1};
    if (shape == Shape::laboratory || shape == Shape::z_only) {
      b = std::abs(a.x) < Real(0.866) ? Vec3<Real>{1, 0, 0} : Vec3<Real>{0, 1, 0};
    }
    inverse_a_ = inverse_sqrt(norm2(a));
    z_ = inverse_a_ * a;
    b_along_z_ = dot(b, z_);
    const Vec3<Real> across = mul_add(-b_along_z_, z_, b);
    inverse_b_along_x_ = inverse_sqrt(norm2(across));
    x_ = inverse_b_along_x_ * across;
    y_ = cross(z_, x_);
    mirrored_ = shape == Shape::chiral && dot(arm[2], cross(arm[0], arm[1])) > 0;
  }

  TESSERA_INLINE Moments<Real> to_laboratory(const Moments<Real>& local) const {
    const Vec3<Real> y = mirrored_ ? -y_ : y_;
    return mapped(local, [&](const Vec3<Real>& v) { return mul_add(v.z, z_, mul_add(v.y, y, v.x * x_)); });
  }

  /// The force on the frame's kth atom that stands for a torque on the central one, which gets the opposite force.
  TESSERA_INLINE Vec3<Real> force(int k, const Vec3<Real>& torque) const {
    const Real spin = dot(torque, z_) * inverse_b_along_x_;
    Vec3<Real> f{};
    if (in_a(k)) f = inverse_a_ * mul_add(dot(torque, y_), x_, -mul_add(spin, b_along_z_, dot(torque, x_)) * y_);
    if (in_b(k)) f = mul_add(spin, y_, f);
    return inverse_length_[k] * mul_add(-dot(f, unit_[k]), unit_[k], f);
  }

  TESSERA_INLINE bool feels_torque(int k) const { return in_a(k) || in_b(k); }

 private:
  TESSERA_INLINE bool in_a(int k) const {
    return k == 0 ? shape_ != Shape::laboratory : shape_ == Shape::three_fold || (k == 1 && shape_ == Shape::bisector);
  }
  TESSERA_INLINE bool in_b(int k) const {
    return k == 1 ? shape_ != Shape::laboratory && shape_ != Shape::z_only : k == 2 && shape_ == Shape::z_bisect;
  }

  Shape shape_;
  bool mirrored_;
  Vec3<Real> unit_[3], x_, y_, z_;
  Real inverse_length_[3], inverse_a_, b_along_z_, inverse_b_along_x_;
};

/// The torque on moments whose energy has these derivatives by the dipole and the quadrupole.
template <class Real>
TESSERA_INLINE Vec3<Real> torque_on(const Moments<Real>& moments, const Moments<Real>& derivatives) {
  Vec3<Real> twist{};
  TESSERA_UNROLL
  for (int k = 0; k < 3; ++k) twist += cross(derivatives.row[k], moments.row[k]);
  return mul_add(Real(2), twist, cross(derivatives.dipole, moments.dipole));
}

}  // namespace tessera::hippo
