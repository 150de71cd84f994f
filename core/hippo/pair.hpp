// All that two HIPPO atoms within the cutoff do to each other: Rackers, Silva, Wang and Ponder, J. Chem. Theory Comput.
// 17, 7056 (2021). Lengths are in nm and energies in kJ/mol. Fields are in e/nm^2, without Coulomb's constant.
#pragma once

#include "core/hippo/ladders.hpp"
#include "core/hippo/parts.hpp"
#include "core/hippo/records.hpp"
#include "core/hippo/tuples.hpp"
#include "core/numeric/units.hpp"

namespace tessera::hippo {

/// Without a box, all are zero.
struct PairConstants {
  float beta, dispersion_beta;
  float switch_start, switch_scale;  // the second is 1 / (cutoff - start)
};

/// An atom's moments as they face the other atom, which lies at `toward`.
template <class Real>
struct Facing {
  Moments<Real> moments;
  Vec3<Real> toward, pull;  // pull = quadrupole times `toward`
  Real dipole, quadrupole;  // contracted with `toward`

  TESSERA_INLINE Facing(const Moments<Real>& lab, const Vec3<Real>& offset)
      : moments(lab),
        toward(offset),
        pull(times(lab.row, offset)),
        dipole(dot(lab.dipole, offset)),
        quadrupole(dot(pull, offset)) {}
};

/// The radial functions that electrostatics, polarization and dispersion share. Rungs are reduced unless stated.
template <class Real, int Rungs>
struct Radial {
  using Steps = Ladder<Real, Rungs>;

  Real r, inverse_r;
  Steps power;         // r^-(2n + 1)
  Steps screened;      // Ewald's share of two point charges
  Steps one[2], both;  // what smearing the first atom, the second, and both takes away

  TESSERA_INLINE Radial(const Vec3<Real>& offset, float beta, Real first_alpha, Real second_alpha) {
    constexpr float least_r2 = 1e-5F;  // keeps the powers finite
    const Real r2 = greater(norm2(offset), Real(least_r2));
    inverse_r = inverse_sqrt(r2);
    r = r2 * inverse_r;
    r = mul_add(Real(0.5F) * inverse_r, mul_add(-r, r, r2), r);  // Newton's step, since r goes into exponents
    power[0] = inverse_r;
    TESSERA_UNROLL
    for (int n = 1; n < Rungs; ++n) power[n] = power[n - 1] * (inverse_r * inverse_r);
    screened = screened_coulomb<Rungs>(Real(beta) * r);
    const Clouds<Real> first(first_alpha * r), second(second_alpha * r);
    TESSERA_UNROLL
    for (int n = 0; n < Rungs; ++n) {
      one[0][n] = first.penetration(n);
      one[1][n] = second.penetration(n);
    }
    both = mutual_penetration<Rungs>(Rates<Real>(first_alpha, second_alpha), first, second, r);
  }

  /// Between point multipoles, less what the mesh gives them.
  TESSERA_INLINE Real points(Real scale, int n) const {
    return mul_add(scale - Real(1.0F), Real(coulomb_rung(n)), screened[n]);
  }
  /// Between two induced dipoles; not reduced.
  TESSERA_INLINE Real mutual(Real scale, int n) const { return power[n] * mul_add(-scale, both[n], points(scale, n)); }
};

/// The ladders between an atom's permanent moments and a point dipole; not reduced.
template <class Real, int Rungs>
struct Source {
  Real charge[2];  // rungs 1 and 2, times the charges
  Ladder<Real, Rungs> moments;

  TESSERA_INLINE Source(const Radial<Real, Rungs>& radial, int side, const Cloud<Real>& cloud, Real scale, float unit) {
    TESSERA_UNROLL
    for (int n = 1; n < Rungs; ++n) {
      const Real power = Real(unit) * radial.power[n];
      const Real points = power * radial.points(scale, n), lost = -(power * scale) * radial.one[side][n];
      moments[n] = points + lost;
      if (n < 3) charge[n - 1] = mul_add(cloud.charge, points, cloud.valence * lost);
    }
  }

  /// The share of the field that lies along `toward`, over the distance; `up` takes the next rungs.
  TESSERA_INLINE Real along(const Facing<Real>& atom, int up = 0) const {
    return mul_add(atom.quadrupole, moments[3 + up], mul_add(atom.dipole, moments[2 + up], charge[up]));
  }
  /// The rest of it, negated.
  TESSERA_INLINE Vec3<Real> across(const Facing<Real>& atom, int up = 0) const {
    return mul_add(moments[1 + up], atom.moments.dipole, (moments[2 + up] + moments[2 + up]) * atom.pull);
  }
  TESSERA_INLINE Vec3<Real> field(const Facing<Real>& atom) const {
    return mul_add(along(atom), atom.toward, -across(atom));
  }
};

template <class Real>
struct Fields {
  Vec3<Real> at_first, at_second;
};

/// Of the permanent moments, times `unit`. The second atom lies at `offset` from the first.
template <class Real>
TESSERA_INLINE Fields<Real> direct_fields(float beta, const Vec3<Real>& offset, const Cloud<Real> (&cloud)[2],
                                          const Moments<Real> (&moments)[2], Real scale, float unit) {
  const Radial<Real, 4> radial(offset, beta, cloud[0].alpha, cloud[1].alpha);
  return {Source<Real, 4>(radial, 1, cloud[1], scale, unit).field({moments[1], -offset}),
          Source<Real, 4>(radial, 0, cloud[0], scale, unit).field({moments[0], offset})};
}

/// Of two induced dipoles, each of which comes with its atom's alpha.
template <class Real>
TESSERA_INLINE Fields<Real> mutual_fields(float beta, const Vec3<Real>& offset, const VectorAnd<Real> (&dipole)[2],
                                          Real scale, float unit) {
  const Radial<Real, 3> radial(offset, beta, dipole[0].extra, dipole[1].extra);
  const Real isotropic = Real(-unit) * radial.mutual(scale, 1), axial = Real(unit) * radial.mutual(scale, 2);
  const auto field = [&](const Vec3<Real>& mu) { return mul_add(axial * dot(mu, offset), offset, isotropic * mu); };
  return {field(dipole[1].vector), field(dipole[0].vector)};
}

/// An atom once its dipole is induced.
template <class Real>
struct PolarizedAtom {
  Cloud<Real> cloud;
  Amplitudes<Real> amplitudes;
  Moments<Real> moments;
  Vec3<Real> induced;
  Real transfer_rate;  // 1/nm
};

/// The radial factors of an interaction of permanent multipoles; not reduced. Electrostatics and repulsion differ only
/// in these, so their sum goes through the tensor algebra once.
template <class Real>
struct MultipoleLadders {
  Ladder<Real, 2> charges;    // times both charges
  Ladder<Real, 4> charge[2];  // between one atom's moments and the other's charge, times that charge
  Ladder<Real, 6> moments;
};

/// The products of two atoms' moments that multiply rungs 1 to 4.
template <class Real>
struct Invariants {
  Real of_rung[5];

  TESSERA_INLINE Invariants(const Facing<Real>& a, const Facing<Real>& b) {
    const Moments<Real>&p = a.moments, &q = b.moments;
    const Real diagonal = mul_add(p.row[0].x, q.row[0].x, mul_add(p.row[1].y, q.row[1].y, p.row[2].z * q.row[2].z));
    const Real others = mul_add(p.row[0].y, q.row[0].y, mul_add(p.row[0].z, q.row[0].z, p.row[1].z * q.row[1].z));
    const Real mixed = dot(q.dipole, a.pull) + dot(p.dipole, b.pull) + mul_add(Real(2.0F), others, diagonal);
    of_rung[1] = dot(p.dipole, q.dipole);
    of_rung[2] = mul_add(a.dipole, b.dipole, mixed + mixed);
    of_rung[3] = mul_add(a.dipole, b.quadrupole, mul_add(b.dipole, a.quadrupole, Real(4.0F) * dot(a.pull, b.pull)));
    of_rung[4] = a.quadrupole * b.quadrupole;
  }

  /// With `up` = 1, minus the derivative of the ladders by r, over r.
  TESSERA_INLINE Real energy(const MultipoleLadders<Real>& g, const Facing<Real> (&atom)[2], int up = 0) const {
    Real sum = g.charges[up];
    TESSERA_UNROLL
    for (int side = 0; side < 2; ++side) {
      sum = mul_add(atom[side].dipole, g.charge[side][1 + up], sum);
      sum = mul_add(atom[side].quadrupole, g.charge[side][2 + up], sum);
    }
    TESSERA_UNROLL
    for (int n = 1; n < 5; ++n) sum = mul_add(of_rung[n], g.moments[n + up], sum);
    return sum;
  }
};

/// A function of r and its derivative.
template <class Real>
struct Curve {
  Real value, slope;
};

template <class Real>
TESSERA_INLINE Curve<Real> switching(const PairConstants& constants, Real r) {
  const Real scale(constants.switch_scale), z = greater((r - Real(constants.switch_start)) * scale, Real(0.0F));
  const Real bump = z * (Real(1.0F) - z);
  return {mul_add(z * z * z, mul_add(z, mul_add(z, Real(-6.0F), Real(15.0F)), Real(-10.0F)), Real(1.0F)),
          Real(-30.0F) * scale * bump * bump};
}

/// For unit amplitudes, less what the mesh gives the pair.
template <class Real>
TESSERA_INLINE Curve<Real> dispersion(const Radial<Real, 6>& radial, float beta, Real scale) {
  const Real lost = Real(0.5F) * (radial.both[2] - radial.both[1]);  // 1 less the damping factor
  const Real growth =
      Real(0.5F) * mul_add(Real(3.0F), radial.both[1], mul_add(Real(-6.0F), radial.both[2], radial.both[3]));
  const Real x = Real(beta) * radial.r, x2 = x * x, gaussian = decay(lesser(x2, Real(longest_decay)));
  const Real screen = gaussian * mul_add(x2, mul_add(x2, Real(0.5F), Real(1.0F)), Real(1.0F));
  const Real factor = mul_add(scale * lost, lost - Real(2.0F), screen + (scale - Real(1.0F)));
  const Real stretch = mul_add((scale + scale) * growth, Real(1.0F) - lost, -(x2 * x2) * (x2 * gaussian));
  return {-(radial.power[3] * radial.r) * factor, radial.power[3] * mul_add(Real(6.0F), factor, -stretch)};
}

/// Not yet scaled or switched.
template <class Real>
TESSERA_INLINE Curve<Real> charge_transfer(const PolarizedAtom<Real> (&atom)[2], Real r) {
  const auto into = [&](int side) {
    return atom[1 - side].amplitudes.transfer * decay(lesser(atom[side].transfer_rate * r, Real(longest_decay)));
  };
  const Real first = into(0), second = into(1);
  return {-(first + second), mul_add(atom[0].transfer_rate, first, atom[1].transfer_rate * second)};
}

template <class Real>
TESSERA_INLINE MultipoleLadders<Real> electrostatic_ladders(const Radial<Real, 6>& radial, const Cloud<Real>& first,
                                                            const Cloud<Real>& second, Real scale) {
  // Written as point multipoles less penetration, since the core and valence charges are large and nearly cancel.
  const Real cores[] = {first.charge - first.valence, second.charge - second.valence};
  MultipoleLadders<Real> g;
  TESSERA_UNROLL
  for (int n = 0; n < 6; ++n) {
    const Real power = Real(static_cast<float>(units::coulomb)) * radial.power[n], kept = -(power * scale);
    const Real points = power * radial.points(scale, n);
    g.moments[n] = mul_add(kept, radial.both[n], points);
    if (n >= 4) continue;
    const Real lost_by_first = mul_add(cores[1], radial.one[0][n], second.valence * radial.both[n]);
    const Real lost_by_second = mul_add(cores[0], radial.one[1][n], first.valence * radial.both[n]);
    g.charge[0][n] = mul_add(kept, lost_by_first, second.charge * points);
    g.charge[1][n] = mul_add(kept, lost_by_second, first.charge * points);
    if (n >= 2) continue;
    const Real lost = mul_add(first.valence, lost_by_first, cores[0] * second.valence * radial.one[1][n]);
    g.charges[n] = mul_add(kept, lost, first.charge * second.charge * points);
  }
  return g;
}

/// Not yet switched.
template <class Real>
TESSERA_INLINE MultipoleLadders<Real> repulsion_ladders(const Radial<Real, 6>& radial,
                                                        const PolarizedAtom<Real> (&atom)[2], Real scale) {
  const Amplitudes<Real>&first = atom[0].amplitudes, &second = atom[1].amplitudes;
  const Ladder<Real, 6> square =
      squared(overlap(Real(0.5F) * atom[0].cloud.zeta, Real(0.5F) * atom[1].cloud.zeta, radial.r));
  const Real size = Real(64.0F) * scale * (first.repulsion * second.repulsion) * (radial.inverse_r * radial.inverse_r);
  MultipoleLadders<Real> g;
  TESSERA_UNROLL
  for (int n = 0; n < 6; ++n) {
    g.moments[n] = size * square[n] * radial.power[n];
    if (n >= 4) continue;
    g.charge[0][n] = second.repulsion_charge * g.moments[n];
    g.charge[1][n] = first.repulsion_charge * g.moments[n];
    if (n < 2) g.charges[n] = first.repulsion_charge * g.charge[0][n];
  }
  return g;
}

/// g += factor * more.
template <class Real>
TESSERA_INLINE void add_ladders(MultipoleLadders<Real>& g, Real factor, const MultipoleLadders<Real>& more) {
  TESSERA_UNROLL
  for (int n = 1; n < 6; ++n) {
    g.moments[n] = mul_add(factor, more.moments[n], g.moments[n]);
    if (n >= 4) continue;
    g.charge[0][n] = mul_add(factor, more.charge[0][n], g.charge[0][n]);
    g.charge[1][n] = mul_add(factor, more.charge[1][n], g.charge[1][n]);
  }
  g.charges[1] = mul_add(factor, more.charges[1], g.charges[1]);
}

/// What follows from one atom's permanent moments meeting the other's permanent and induced ones.
template <class Real>
struct Response {
  Vec3<Real> gradient;  // of the energy by `toward`, at fixed ladders
  Vec3<Real> torque;    // but for that of the quadrupoles' double contraction
  Real radial;          // minus the derivative by r, over r, of the ladders to the induced dipole
};

template <class Real>
TESSERA_INLINE Response<Real> respond(const Facing<Real>& own, const Facing<Real>& other, const Vec3<Real>& induced,
                                      const Ladder<Real, 4>& charge, const Ladder<Real, 6>& g,
                                      const Source<Real, 6>& source) {
  const Ladder<Real, 6>& p = source.moments;
  const Real lean = dot(induced, other.toward);
  const auto axial = [&](int n) {
    return mul_add(lean, p[n + 1], mul_add(other.quadrupole, g[n + 2], mul_add(other.dipole, g[n + 1], charge[n])));
  };
  const auto lateral = [&](int n) {
    return mul_add(p[n], induced, mul_add(g[n], other.moments.dipole, (g[n + 1] + g[n + 1]) * other.pull));
  };
  const Real on_dipole = axial(1), on_quadrupole = axial(2);
  const Vec3<Real> bend = lateral(2), turned = times(own.moments.row, bend),
                   half = mul_add(on_quadrupole, own.pull, turned);
  const Vec3<Real> by_offset = mul_add(on_dipole, own.moments.dipole, half + half);
  return {mul_add(-source.along(own), induced, by_offset),
          cross(own.toward, by_offset) + cross(lateral(1), own.moments.dipole) + cross(bend + bend, own.pull),
          mul_add(lean, source.along(own, 1),
                  mul_add(p[2], dot(own.moments.dipole, induced), (p[3] + p[3]) * dot(own.pull, induced)))};
}

template <class Real>
struct PairForces {
  Vec3<Real> force;  // on the first atom
  Vec3<Real> torque[2];
  Real energy[part::count];  // that of polarization belongs to the atoms
};

/// The second atom lies at `offset` from the first. `each_mode(visit)` calls visit(x, y) with the pairs of vectors,
/// one on each atom, whose mutual interactions add up to that of the orders of the induced dipoles.
template <class Real, class EachMode>
TESSERA_INLINE PairForces<Real> pair_forces(const PairConstants& constants, const Vec3<Real>& offset,
                                            const PolarizedAtom<Real> (&atom)[2], const ScaledPair::Parameters& scales,
                                            EachMode each_mode) {
  constexpr auto coulomb = static_cast<float>(units::coulomb);
  const Radial<Real, 6> radial(offset, constants.beta, atom[0].cloud.alpha, atom[1].cloud.alpha);
  PairForces<Real> result;
  result.energy[part::polarization] = Real(0.0F);

  const Curve<Real> switched = switching(constants, radial.r), transfer = charge_transfer(atom, radial.r);
  const Curve<Real> london = dispersion(radial, constants.dispersion_beta, Real(scales.dispersion));
  const Real c6 = atom[0].amplitudes.dispersion * atom[1].amplitudes.dispersion;
  result.energy[part::dispersion] = c6 * london.value;
  result.energy[part::charge_transfer] = Real(scales.transfer) * switched.value * transfer.value;
  Real slope = mul_add(Real(scales.transfer), mul_add(switched.slope, transfer.value, switched.value * transfer.slope),
                       c6 * london.slope);

  const auto mutual = [&](int n) { return Real(coulomb) * radial.mutual(Real(scales.mutual), n); };
  const Real g2 = mutual(2), g3 = mutual(3);
  Real inward(0.0F);
  result.force = {inward, inward, inward};
  each_mode([&](const Vec3<Real>& x, const Vec3<Real>& y) {
    const Real x_along = dot(x, offset), y_along = dot(y, offset);
    inward = mul_add(g2, dot(x, y), mul_add(-g3 * x_along, y_along, inward));
    result.force = mul_add(-g2 * y_along, x, mul_add(-g2 * x_along, y, result.force));
  });

  const MultipoleLadders<Real> repulsion = repulsion_ladders(radial, atom, Real(scales.repulsion));
  MultipoleLadders<Real> g = electrostatic_ladders(radial, atom[0].cloud, atom[1].cloud, Real(scales.permanent));
  const Facing<Real> facing[] = {{atom[0].moments, offset}, {atom[1].moments, -offset}};
  const Invariants<Real> invariants(facing[0], facing[1]);
  const Real unswitched = invariants.energy(repulsion, facing);
  result.energy[part::electrostatics] = invariants.energy(g, facing);
  result.energy[part::repulsion] = switched.value * unswitched;
  // Repulsion's switch and its 1 / r stand outside the ladder.
  slope = mul_add(unswitched, mul_add(-switched.value, radial.inverse_r, switched.slope), slope);
  add_ladders(g, switched.value, repulsion);
  inward = inward + invariants.energy(g, facing, 1);

  Vec3<Real> twist = cross(atom[0].moments.row[0], atom[1].moments.row[0]);
  twist +=
      cross(atom[0].moments.row[1], atom[1].moments.row[1]) + cross(atom[0].moments.row[2], atom[1].moments.row[2]);
  TESSERA_UNROLL
  for (int side = 0; side < 2; ++side) {
    const Response<Real> response =
        respond(facing[side], facing[1 - side], atom[1 - side].induced, g.charge[side], g.moments,
                Source<Real, 6>(radial, side, atom[side].cloud, Real(scales.direct), coulomb));
    result.force = side == 0 ? result.force + response.gradient : result.force - response.gradient;
    result.torque[side] = mul_add(Real(side == 0 ? -4.0F : 4.0F) * g.moments[2], twist, response.torque);
    inward = inward + response.radial;
  }
  result.force = mul_add(mul_add(slope, radial.inverse_r, -inward), offset, result.force);
  return result;
}

}  // namespace tessera::hippo
