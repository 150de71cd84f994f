// The simulation cell, and positions as fractions of it.
#pragma once

#include <cstdint>

#include "core/numeric/vec.hpp"

namespace tessera {

/// Three vectors a = (ax, 0, 0), b = (bx, by, 0) and c = (cx, cy, cz).
template <class Real>
struct Triangular {
  Real ax, bx, by, cx, cy, cz;

  /// v.x a + v.y b + v.z c.
  TESSERA_INLINE Vec3<Real> operator()(const Vec3<Real>& v) const {
    return {mul_add(v.z, cx, mul_add(v.y, bx, v.x * ax)), mul_add(v.z, cy, v.y * by), v.z * cz};
  }
  /// (a.v, b.v, c.v). On an inverse cell, this turns a gradient by fractions into one by nm.
  TESSERA_INLINE Vec3<Real> transposed(const Vec3<Real>& v) const {
    return {ax * v.x, mul_add(by, v.y, bx * v.x), mul_add(cz, v.z, mul_add(cy, v.y, cx * v.x))};
  }
  TESSERA_INLINE Triangular inverse() const {
    return {1 / ax, -bx / (ax * by), 1 / by, (bx * cy - by * cx) / (ax * by * cz), -cy / (by * cz), 1 / cz};
  }
  TESSERA_INLINE Real volume() const { return ax * by * cz; }
  template <class To>
  TESSERA_INLINE Triangular<To> scaled(Real s) const {
    return {To(s * ax), To(s * bx), To(s * by), To(s * cx), To(s * cy), To(s * cz)};
  }
  bool operator==(const Triangular&) const = default;
};

/// Edge vectors in nm. `cell(fractions)` is a position and `cell.inverse()(position)` its fractions.
using Cell = Triangular<double>;

/// From edge lengths in nm and the angles alpha, beta and gamma in degrees. Throws InputError if they span no volume.
Cell cell_from_lengths(const Double3& lengths, const Double3& degrees);
Double3 edge_lengths(const Cell& cell);
Double3 edge_degrees(const Cell& cell);

/// The distances between opposite faces, in nm.
Double3 heights(const Cell& cell);

/// The distance from a point to its nearest periodic image, in a reduced cell.
double image_distance(const Cell& cell);

/// The same lattice with |bx|, |cx| <= ax / 2 and |cy| <= by / 2. A cell within rounding of that is kept as it is.
Cell reduced(Cell cell);

/// A position along each edge, in counts of 2^-32 of it. Wrapping is overflow.
using Fraction = Vec3<std::uint32_t>;

/// The same with the image count in the upper 32 bits.
using Unwrapped = Long3;

inline constexpr double counts_per_edge = 0x1p32;

/// a - b in counts, for the image of b within half an edge on each axis.
TESSERA_INLINE Int3 difference(const Fraction& a, const Fraction& b) { return vec_cast<std::int32_t>(a - b); }

TESSERA_INLINE Fraction wrapped(const Unwrapped& position) { return vec_cast<std::uint32_t>(position); }

/// The image of `position` that is nearest to `anchor`.
TESSERA_INLINE Unwrapped unwrapped(const Fraction& position, const Unwrapped& anchor) {
  return anchor + vec_cast<std::int64_t>(difference(position, wrapped(anchor)));
}

Unwrapped to_counts(const Cell& cell, const Double3& position);
Double3 to_nm(const Cell& cell, const Unwrapped& position);

/// The cell as kernels use it. It lives in back-end memory, since a graph freezes kernel arguments.
struct CellMatrices {
  Cell cell;
  Triangular<float> nm;       // counts to nm
  Triangular<float> cutoffs;  // counts to units of the cutoff
  Triangular<float> counts;   // nm to counts

  /// a - b in nm.
  TESSERA_INLINE Float3 separation(const Fraction& a, const Fraction& b) const {
    return nm(vec_cast<float>(difference(a, b)));
  }
  /// `from` displaced by less than half a cell, given in nm.
  TESSERA_INLINE Fraction moved(const Fraction& from, const Float3& by) const {
    const Float3 step = counts(by);
    return from + vec_cast<std::uint32_t>(Int3{round_to_int(step.x), round_to_int(step.y), round_to_int(step.z)});
  }
};

CellMatrices make_cell_matrices(const Cell& cell, double cutoff);

}  // namespace tessera
