// Multipoles on an Ewald mesh: spreading them, and gathering the derivatives of the potential.
// A stencil is worked a sheet at a time, each of which has one z.
#pragma once

#include "core/geometry/cell.hpp"
#include "core/hippo/ewald.hpp"
#include "core/hippo/records.hpp"
#include "core/nonbonded/bspline.hpp"

namespace tessera::hippo {

/// Which moments a source on the mesh has. Only `multipole` has more than one.
enum class Pole : std::uint8_t { charge, dipole, multipole };

struct Multipole {
  float charge;
  Moments<float> moments;
};

/// The derivatives of a potential at an atom.
struct Slopes {
  static constexpr int size = 12;
  float value[size];

  TESSERA_INLINE Float3 gradient() const { return {value[0], value[1], value[2]}; }
  /// The gradient and the Hessian, which are the derivatives of an energy by the dipole and the quadrupole.
  TESSERA_INLINE Moments<float> by_moments() const {
    return {gradient(),
            {{value[3], value[6], value[7]}, {value[6], value[4], value[8]}, {value[7], value[8], value[5]}}};
  }
  /// The third derivatives, contracted with the atom's quadrupole.
  TESSERA_INLINE Float3 on_quadrupole() const { return {value[9], value[10], value[11]}; }
};

/// Between nm and mesh points.
class MeshAxes {
 public:
  TESSERA_INLINE MeshAxes(const CellMatrices& frame, const Int3& size) {
    const Float3 n = 0x1p-32F * vec_cast<float>(size);
    const Triangular<float>& c = frame.counts;
    points_ = {n.x * c.ax, n.x * c.bx, n.y * c.by, n.x * c.cx, n.y * c.cy, n.z * c.cz};
  }

  TESSERA_INLINE Moments<float> to_mesh(const Moments<float>& moments) const {
    return mapped(moments, [&](const Float3& v) { return points_(v); });
  }

  TESSERA_INLINE Slopes to_laboratory(const Slopes& slopes) const {
    const Moments<float> m = mapped(slopes.by_moments(), [&](const Float3& v) { return points_.transposed(v); });
    const Float3 third = points_.transposed(slopes.on_quadrupole());
    return {{m.dipole.x, m.dipole.y, m.dipole.z, m.row[0].x, m.row[1].y, m.row[2].z, m.row[0].y, m.row[0].z, m.row[1].z,
             third.x, third.y, third.z}};
  }

 private:
  Triangular<float> points_;
};

/// The point of a mesh at which an atom's stencil starts.
TESSERA_INLINE Int3 first_point(const Fraction& position, const Int3& size) {
  const auto along = [](std::uint64_t x, std::uint32_t points) { return static_cast<int>(x * points >> 32); };
  return {along(position.x, size.x), along(position.y, size.y), along(position.z, size.z)};
}

class Stencil {
 public:
  /// A spline at one point, and its first three derivatives.
  struct Weight {
    float by[4];
  };

  TESSERA_INLINE Stencil(const Fraction& position, const Int3& size) {
    TESSERA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const float t = 0x1p-32F * static_cast<float>(position[axis] * static_cast<std::uint32_t>(size[axis]));
      fill<0>(t, weight_[axis]);
      fill<1>(t, weight_[axis]);
      fill<2>(t, weight_[axis]);
    }
  }

  TESSERA_INLINE Weight sheet(int k) const {
#ifdef __CUDA_ARCH__
    Weight chosen = weight_[2][0];  // registers cannot be indexed
    TESSERA_UNROLL
    for (int n = 1; n < spline_order; ++n) {
      TESSERA_UNROLL
      for (int d = 0; d < 4; ++d) chosen.by[d] = n == k ? weight_[2][n].by[d] : chosen.by[d];
    }
    return chosen;
#else
    return weight_[2][k];
#endif
  }

  /// Calls add(j, share) for the points of a sheet's ith line. The moments are in mesh points.
  template <Pole Kind, class Add>
  TESSERA_INLINE void spread(const Multipole& source, const Weight& sheet, int i, Add add) const {
    const float *x = weight_[0][i].by, *z = sheet.by;
    const Float3& d = source.moments.dipole;
    const Float3* q = source.moments.row;
    // The factors of the y spline's derivatives.
    float flat = source.charge * z[0] * x[0], slope = 0, bend = 0;
    if constexpr (Kind == Pole::dipole) {
      flat = mul_add(d.x * z[0], x[1], d.z * z[1] * x[0]);
      slope = d.y * z[0] * x[0];
    } else if constexpr (Kind == Pole::multipole) {
      flat = mul_add(source.charge, z[0], mul_add(d.z, z[1], q[2].z * z[2])) * x[0];
      flat = mul_add(q[0].x * z[0], x[2], mul_add(mul_add(d.x, z[0], 2 * q[0].z * z[1]), x[1], flat));
      slope = mul_add(2 * q[0].y * z[0], x[1], mul_add(d.y, z[0], 2 * q[1].z * z[1]) * x[0]);
      bend = q[1].y * z[0] * x[0];
    }
    TESSERA_UNROLL
    for (int j = 0; j < spline_order; ++j) {
      const float* y = weight_[1][j].by;
      float share = flat * y[0];
      if constexpr (Kind != Pole::charge) share = mul_add(slope, y[1], share);
      if constexpr (Kind == Pole::multipole) share = mul_add(bend, y[2], share);
      add(j, share);
    }
  }

  /// A sheet's share of the slopes, by mesh points, as is the quadrupole. `potential(i, j)` reads the sheet.
  template <class Potential>
  TESSERA_INLINE Slopes gather(const Moments<float>& moments, const Weight& sheet, Potential potential) const {
    float s[4][4] = {};  // by the orders of the derivatives along x and y
    TESSERA_UNROLL
    for (int i = 0; i < spline_order; ++i) {
      float line[4] = {};
      TESSERA_UNROLL
      for (int j = 0; j < spline_order; ++j) {
        const float value = potential(i, j);
        TESSERA_UNROLL
        for (int b = 0; b < 4; ++b) line[b] = mul_add(value, weight_[1][j].by[b], line[b]);
      }
      TESSERA_UNROLL
      for (int a = 0; a < 4; ++a) {
        TESSERA_UNROLL
        for (int b = 0; b < 4 - a; ++b) s[a][b] = mul_add(line[b], weight_[0][i].by[a], s[a][b]);
      }
    }
    const auto by = [&](int a, int b, int c) { return s[a][b] * sheet.by[c]; };
    const Float3* q = moments.row;
    const auto contracted = [&](int a, int b, int c) {
      const float mixed =
          dot(Float3{q[0].y, q[0].z, q[1].z}, {by(a + 1, b + 1, c), by(a + 1, b, c + 1), by(a, b + 1, c + 1)});
      return mul_add(2.0F, mixed,
                     dot(Float3{q[0].x, q[1].y, q[2].z}, {by(a + 2, b, c), by(a, b + 2, c), by(a, b, c + 2)}));
    };
    return {{by(1, 0, 0), by(0, 1, 0), by(0, 0, 1), by(2, 0, 0), by(0, 2, 0), by(0, 0, 2), by(1, 1, 0), by(1, 0, 1),
             by(0, 1, 1), contracted(1, 0, 0), contracted(0, 1, 0), contracted(0, 0, 1)}};
  }

 private:
  /// Derivative Lower + 1 is the slope of a spline of lower order, differenced `Lower` times.
  template <int Lower>
  TESSERA_INLINE static void fill(float t, Weight (&weights)[spline_order]) {
    constexpr int order = spline_order - Lower;
    float value[order], slope[order], derivative[spline_order];
    bspline<order>(t, value, slope);
    TESSERA_UNROLL
    for (int k = 0; k < order; ++k) derivative[k] = slope[k];
    TESSERA_UNROLL
    for (int n = order; n < spline_order; ++n) {
      derivative[n] = derivative[n - 1];
      TESSERA_UNROLL
      for (int k = n - 1; k > 0; --k) derivative[k] = derivative[k - 1] - derivative[k];
      derivative[0] = -derivative[0];
    }
    TESSERA_UNROLL
    for (int k = 0; k < spline_order; ++k) {
      if constexpr (Lower == 0) weights[k].by[0] = value[k];
      weights[k].by[Lower + 1] = derivative[k];
    }
  }

  Weight weight_[3][spline_order];
};

}  // namespace tessera::hippo
