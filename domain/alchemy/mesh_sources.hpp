// The two things that a mesh may carry and lambda may change: charges, and the roots of C6 under LJ-PME.
#pragma once

#include <numbers>

#include "domain/alchemy/members.hpp"

namespace tessera::alchemy {

/// A wave's energy over the square of its structure factor, times the volume, and that value's slope by k^2.
struct Influence {
  float factor, slope;
};

/// Sources are in the units of pairs. A Gaussian of `alpha` per nm, or `a` per cutoff, smooths their potential.
struct Charges {
  static constexpr int mesh = electrostatic_mesh, reported = term::coulomb, component = lambda::coul;

  /// The members up to this one may change.
  TESSERA_INLINE static int changing(const Members& members) { return members.charged; }

  /// B's less A's.
  TESSERA_INLINE static float change(const Members& members, int member, const Point& at) {
    const PairAtom& atom = members.atoms[member];
    return members.tempering(member, at) * (atom.charge[1] - atom.charge[0]);
  }

  /// The weight in the energy of what the mesh lacks; see waves.hpp.
  TESSERA_INLINE static float missing_share(const Point& at) { return at.coulomb.weight[0] * at.coulomb.weight[1]; }

  /// That of the zero wave is the uniform background's.
  TESSERA_INLINE static Influence influence(float k2, float alpha, const PairParameters& p) {
    const float spread = 0.25F / (alpha * alpha), scale = 4 * std::numbers::pi_v<float> * p.energy_unit * p.cutoff;
    if (k2 == 0) return {-scale * spread, 0};
    const float factor = scale * std::exp(-k2 * spread) / k2;
    return {factor, -factor * (1 / k2 + spread)};
  }

  /// What the waves give a pair of unit sources in its nearest image.
  TESSERA_INLINE static PairTerm<float> smoothed(float r2, float a) {
    constexpr float least_r2 = 1e-6F;  // the force vanishes there, and only its rounding errors grow
    const float square = greater(r2, least_r2), inv_r = inverse_sqrt(square);
    const float energy = std::erf(a * square * inv_r) * inv_r;
    return {(energy - 2 * std::numbers::inv_sqrtpi_v<float> * a * std::exp(-a * a * square)) * inv_r * inv_r, energy};
  }

  /// Minus what the mesh gives it.
  TESSERA_INLINE static PairTerm<float> undone(const PerturbedPair& pair) { return pair.whole_screen(); }
};

/// The same members for dispersion, which is split as by Essmann et al., J. Chem. Phys. 103, 8577 (1995).
struct DispersionRoots {
  static constexpr int mesh = dispersion_mesh, reported = term::lj, component = lambda::vdw;

  TESSERA_INLINE static int changing(const Members& members) {
    return members.roots != nullptr ? members.perturbed : 0;
  }

  TESSERA_INLINE static float change(const Members& members, int member, const Point& at) {
    const PairAtom& atom = members.atoms[member];
    return members.tempering(member, at) * (members.roots[atom.lj_type[1]] - members.roots[atom.lj_type[0]]);
  }

  TESSERA_INLINE static float missing_share(const Point& at) { return at.lj.weight[0] * at.lj.weight[1]; }

  TESSERA_INLINE static Influence influence(float k2, float alpha, const PairParameters& p) {
    constexpr float root_pi = 1 / std::numbers::inv_sqrtpi_v<float>;
    const float spread = 0.25F / (alpha * alpha), b2 = k2 * spread, b = std::sqrt(b2);
    const float length = root_pi * alpha * p.cutoff * p.cutoff, scale = -p.energy_unit * length * length * length / 18;
    const float gaussian = std::exp(-b2), excess = root_pi * b * std::erfc(b) - gaussian;
    return {scale * mul_add(2 * b2, excess, gaussian), 3 * spread * scale * excess};
  }

  TESSERA_INLINE static PairTerm<float> smoothed(float r2, float a) {
    const float a2 = a * a, y = a2 * r2, gaussian = std::exp(-y);
    // The series of exp(y) from its fourth power on, times exp(-y) / y^4. The closed form cancels where y is small.
    float rest = 1;
    if (y < 2) {
      for (int n = 14; n > 4; --n) rest = mul_add(rest, y / static_cast<float>(n), 1.0F);
      rest *= gaussian / 24;
    } else {
      rest = (1 - gaussian * (1 + y * (1 + y / 2 * (1 + y / 3)))) / (y * y * y * y);
    }
    const float a6 = a2 * a2 * a2;
    return {-a6 * a2 * rest, -a6 / 6 * mul_add(y, rest, gaussian / 6)};
  }

  TESSERA_INLINE static PairTerm<float> undone(const PerturbedPair& pair) { return pair.whole_dispersion(); }
};

}  // namespace tessera::alchemy
