// The rotation that best lays one set of points on another, by quaternions (Horn, J. Opt. Soc. Am. A 4, 629, 1987).
#pragma once

#include <cmath>

#include "core/numeric/vec.hpp"

namespace tessera {

/// By rows.
struct Matrix3 {
  Double3 x, y, z;

  TESSERA_INLINE Double3 operator()(const Double3& v) const { return {dot(x, v), dot(y, v), dot(z, v)}; }
};

/// Jacobi's method for a symmetric matrix, which it diagonalises. Writes the unit eigenvector of the greatest
/// eigenvalue.
TESSERA_INLINE void leading_eigenvector(double (&m)[4][4], double (&vector)[4]) {
  constexpr int most_sweeps = 16;  // five usually do
  double basis[4][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
  const auto turn = [](double& a, double& b, double cos, double sin) {
    const double first = cos * a - sin * b;
    b = sin * a + cos * b;
    a = first;
  };
  bool turned = true;
  for (int sweep = 0; sweep < most_sweeps && turned; ++sweep) {
    turned = false;
    TESSERA_UNROLL
    for (int pair = 0; pair < 6; ++pair) {
      const int p = pair < 3 ? 0 : pair < 5 ? 1 : 2, q = pair < 3 ? pair + 1 : pair < 5 ? pair - 1 : 3;
      if (!(std::abs(m[p][q]) > 1e-14 * (std::abs(m[p][p]) + std::abs(m[q][q])))) continue;
      turned = true;
      const double half_gap = (m[q][q] - m[p][p]) / 2;
      const double tan =
          m[p][q] / (half_gap + std::copysign(std::sqrt(half_gap * half_gap + m[p][q] * m[p][q]), half_gap));
      const double cos = inverse_sqrt(1 + tan * tan), sin = tan * cos;
      for (auto& row : m) turn(row[p], row[q], cos, sin);
      for (int k = 0; k < 4; ++k) turn(m[p][k], m[q][k], cos, sin);
      for (auto& row : basis) turn(row[p], row[q], cos, sin);
    }
  }
  double greatest = 0;
  for (int column = 0; column < 4; ++column) {
    if (column > 0 && m[column][column] <= greatest) continue;
    greatest = m[column][column];
    for (int k = 0; k < 4; ++k) vector[k] = basis[k][column];
  }
}

/// The proper rotation R that minimises the sum of w |x - R y|^2, from s = the sum of w y (x) x. The y are centred.
TESSERA_INLINE Matrix3 best_rotation(const Matrix3& s) {
  double m[4][4] = {{s.x.x + s.y.y + s.z.z, s.y.z - s.z.y, s.z.x - s.x.z, s.x.y - s.y.x},
                    {s.y.z - s.z.y, s.x.x - s.y.y - s.z.z, s.x.y + s.y.x, s.z.x + s.x.z},
                    {s.z.x - s.x.z, s.x.y + s.y.x, s.y.y - s.x.x - s.z.z, s.y.z + s.z.y},
                    {s.x.y - s.y.x, s.z.x + s.x.z, s.y.z + s.z.y, s.z.z - s.x.x - s.y.y}};
  double q[4] = {};
  leading_eigenvector(m, q);
  const double w = q[0], x = q[1], y = q[2], z = q[3];
  return {{w * w + x * x - y * y - z * z, 2 * (x * y - w * z), 2 * (x * z + w * y)},
          {2 * (x * y + w * z), w * w - x * x + y * y - z * z, 2 * (y * z - w * x)},
          {2 * (x * z - w * y), 2 * (y * z + w * x), w * w - x * x - y * y + z * z}};
}

}  // namespace tessera
