// How LJ-PME divides dispersion between the pairs and a mesh, in the units of core/nonbonded/pair.hpp.
//
// The mesh gives every pair -G L(r), where G is the geometric mean of the two atoms' own C6. L is r^-6 beyond the
// cutoff, and within it the cubic in r^2 that joins it smoothly. Pairs within the cutoff take that back, so the sum is
// exact whatever the cubic is, and nothing is cut off.
#pragma once

#include "core/nonbonded/pair.hpp"

namespace tessera {

/// L within the cutoff: the start of the Taylor series of (1 - depth)^-3, where depth is 1 - r^2.
template <class Real>
TESSERA_INLINE Real smoothed_dispersion(Real depth) {
  return mul_add(mul_add(mul_add(Real(10.0F), depth, Real(6.0F)), depth, Real(3.0F)), depth, Real(1.0F));
}

/// An atom's factor of G, which is in the units of `LjPair::c6`.
TESSERA_INLINE float dispersion_root(const LjPair* table, int types, int type) {
  return std::sqrt(table[type * (types + 1)].c6);
}

/// What turns such a root into the mesh's source, which is the root of a C6 in kJ/mol nm^6.
inline float dispersion_source_unit(double cutoff) { return 1 / std::sqrt(make_lj_pair(1, 0, cutoff).c6); }

/// Takes back the mesh's part of a pair, be it excluded or not. Requires r2 <= 1, where 1 stands for anything beyond
/// the cutoff. `shift` is `PairParameters::shift6`, or zero for an excluded pair. `base` is added to the force.
template <class Real>
TESSERA_INLINE PairTerm<Real> undo_mesh(Real r2, Real g, Real shift, Real base) {
  const Real one(1.0F), depth = one - r2, within = select(r2 < one, g, Real(0.0F));
  return {mul_add(within, mul_add(mul_add(Real(10.0F), depth, Real(4.0F)), depth, one), base),
          Real(1.0F / 6) * within * (smoothed_dispersion(depth) - shift)};
}

/// The same for an excluded pair beyond the cutoff, whose G is one.
TESSERA_INLINE PairTerm<float> undo_mesh_beyond_cutoff(float r2) {
  const float inv_r2 = 1 / r2, inv_r6 = inv_r2 * inv_r2 * inv_r2;
  return {inv_r6 * inv_r2, inv_r6 / 6};
}

}  // namespace tessera
