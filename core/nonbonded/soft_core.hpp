// A pair whose energy is mixed from those in the states A and B, in the units of core/nonbonded/pair.hpp.
//
// Unless both states have a repulsion, each state's potential is softened as its weight w falls:
// - Beutler et al., Chem. Phys. Lett. 222, 529 (1994), take it at (r^6 + alpha sigma^6 (1 - w)^p)^(1/6).
// - Gapsys et al., J. Chem. Theory Comput. 8, 2373 (2012), replace it by its second-order Taylor series below a radius
//   that grows as (1 - w)^(1/6).
#pragma once

#include <bit>

#include "core/nonbonded/dispersion_split.hpp"

namespace tessera {

/// What one lambda makes of the two states.
struct Mixing {
  float weight[2];
  /// Beutler's alpha (1 - w)^p, or Gapsys's radius over the length that it is measured in. Zero keeps a pair hard.
  float softness[2];
  float softness_slope[2];  // by lambda
};

Mixing make_mixing(const SoftCore& core, lambda::Component component, double lambda);

/// What all perturbed pairs of a run share.
struct PerturbedPairLaw {
  PairParameters parameters;
  Electrostatics electrostatics;
  bool is_gapsys;
  float default_sigma6, least_sigma6;
  float shift4;  // subtracted from r^-4 in the energy
};

PerturbedPairLaw make_perturbed_pair_law(const Interactions& interactions, const PairParameters& parameters);

/// Gapsys's radius for a pair's Lennard-Jones term is this many sigma, times the softness.
inline constexpr float inflection_of_lj = 1.2444551F;  // (26/7)^(1/6)

/// A pair in one state.
struct PairEnd {
  float charges;  // their product
  float c4;       // 4 C4 of the 12-6-4 model
  LjPair lj;
};

/// From kJ/mol nm^4.
float make_c4(double c4, double cutoff);

struct MixedPair {
  float force_over_r;
  float coulomb, lj;              // energies
  float coulomb_slope, lj_slope;  // their derivatives, each by its own lambda
};

/// x^(-1/6) for a positive normal number, to about 2 ulp.
TESSERA_INLINE float inverse_sixth_root(float x) {
  // A float's bits are nearly linear in its logarithm, which gives 3% for Newton's method to start from.
  float y = std::bit_cast<float>(0x4A0E0000 - std::bit_cast<std::int32_t>(x) / 6);
  TESSERA_UNROLL
  for (int step = 0; step < 3; ++step) {
    const float cube = y * y * y;
    y = mul_add(y * (1.0F / 6), mul_add(-x * cube, cube, 1.0F), y);
  }
  return y;
}

/// Evaluates one pair. It lives in registers.
class PerturbedPair {
 public:
  /// A `bare` pair, such as a 1-4 pair, has no cutoff, screen or modifier.
  TESSERA_INLINE PerturbedPair(const PerturbedPairLaw& law, float r2, bool bare)
      : law_(law), r2_(r2), bare_(bare || law.electrostatics == Electrostatics::direct) {}

  TESSERA_INLINE MixedPair included(const Mixing& coulomb, const Mixing& lj, const PairEnd (&ends)[2],
                                    bool may_soften) const {
    if (!bare_ && r2_ >= 1) return {};
    const bool soft = may_soften && !(ends[0].lj.c12 > 0 && ends[1].lj.c12 > 0);
    // Beutler's reaction field is taken at the softened distance, and any other screen at the true one.
    const bool softens_screen = !bare_ && !law_.is_gapsys && law_.electrostatics == Electrostatics::reaction_field;
    MixedPair sum = bare_ || softens_screen ? MixedPair{} : linear(coulomb, ends, screen(r2_, 0));
    for (int state = 0; state < 2; ++state) {
      const PairEnd end = state == 0 ? ends[0] : ends[1];
      const float sigma6 = end.lj.c6 > 0 && end.lj.c12 > 0 ? greater(0.5F * end.lj.c12 / end.lj.c6, law_.least_sigma6)
                                                           : law_.default_sigma6;
      const auto add = [&](const Mixing& mixing, float& energy, float& slope, auto softened) {
        const Softened term = softened(soft ? mixing.softness[state] : 0);
        slope += state == 0 ? -term.energy : term.energy;
        const float weight = mixing.weight[state];
        if (weight == 0) return;
        sum.force_over_r = mul_add(weight, term.force_over_r, sum.force_over_r);
        energy = mul_add(weight, term.energy, energy);
        if (soft && mixing.softness_slope[state] != 0)
          slope = mul_add(weight * mixing.softness_slope[state], term.by_softness, slope);
      };
      if (end.charges != 0) {
        add(coulomb, sum.coulomb, sum.coulomb_slope,
            [&](float softness) { return soft_coulomb(end.charges, sigma6, softness, softens_screen); });
      }
      if (end.lj.c6 != 0 || end.lj.c12 != 0 || end.c4 != 0) {
        add(lj, sum.lj, sum.lj_slope, [&](float softness) { return soft_lj(end.lj, end.c4, sigma6, softness); });
      }
    }
    return sum;
  }

  /// What an excluded pair has of the screen, at any distance. An atom paired with itself gives twice its self energy.
  TESSERA_INLINE MixedPair excluded(const Mixing& coulomb, const PairEnd (&ends)[2]) const {
    if (bare_ || law_.parameters.excluded_weight == 0) return {};
    return linear(coulomb, ends, whole_screen());
  }

  /// For unit charges. Under Ewald sums it is minus the potential that the mesh carries.
  TESSERA_INLINE PairTerm<float> whole_screen() const {
    if (r2_ < 1) return screen(r2_, 0);
    if (law_.electrostatics != Electrostatics::ewald) return {};
    const float inv_r = inverse_sqrt(r2_);
    return {-inv_r * inv_r * inv_r, -inv_r};
  }

  /// Under LJ-PME it is minus what the mesh gives a pair whose geometric mean of C6 is one.
  TESSERA_INLINE PairTerm<float> whole_dispersion() const {
    return r2_ < 1 ? undo_mesh(r2_, 1.0F, 0.0F, 0.0F) : undo_mesh_beyond_cutoff(r2_);
  }

  /// Takes that back, for the means in the states A and B. Like a screen, it is taken at the true distance.
  TESSERA_INLINE void undo_dispersion_mesh(const Mixing& lj, float in_a, float in_b, bool is_excluded,
                                           MixedPair& pair) const {
    const PairTerm<float> unit =
        is_excluded ? whole_dispersion() : undo_mesh(saturate(r2_), 1.0F, law_.parameters.shift6, 0.0F);
    const float mean = mul_add(lj.weight[0], in_a, lj.weight[1] * in_b);
    pair.force_over_r = mul_add(mean, unit.force_over_r, pair.force_over_r);
    pair.lj = mul_add(mean, unit.energy, pair.lj);
    pair.lj_slope = mul_add(in_b - in_a, unit.energy, pair.lj_slope);
  }

 private:
  struct Softened {
    float force_over_r, energy, by_softness;
  };

  TESSERA_INLINE PairTerm<float> screen(float r2, float inv_r) const {
    return screened_coulomb<CoulombForm::general>(law_.parameters, r2, inv_r);
  }

  TESSERA_INLINE static MixedPair linear(const Mixing& mixing, const PairEnd (&ends)[2], const PairTerm<float>& unit) {
    const float charges = mul_add(mixing.weight[0], ends[0].charges, mixing.weight[1] * ends[1].charges);
    return {charges * unit.force_over_r, charges * unit.energy, 0, (ends[1].charges - ends[0].charges) * unit.energy,
            0};
  }

  TESSERA_INLINE Softened soft_coulomb(float charges, float sigma6, float softness, bool with_screen) const {
    const auto hard = [&](float r2, float inv_r) {
      const PairTerm<float> unit =
          with_screen ? screen(saturate(r2), inv_r) : PairTerm<float>{inv_r * inv_r * inv_r, inv_r};
      return PairTerm<float>{charges * unit.force_over_r, charges * unit.energy};
    };
    if (!law_.is_gapsys) return beutler(sigma6, softness, hard);
    const PairParameters& p = law_.parameters;
    const float length = (1 + std::abs(charges) / (p.charge_scale * p.charge_scale)) / p.cutoff;
    const bool is_capped = softness * length > 1;
    return gapsys(is_capped ? 1 : softness * length, is_capped ? 0 : length, hard, [&](float inv_r) {
      const float curvature = 2 * charges * inv_r * inv_r * inv_r;
      return Bends{curvature, -3 * curvature * inv_r};
    });
  }

  TESSERA_INLINE Softened soft_lj(const LjPair& lj, float c4, float sigma6, float softness) const {
    const auto hard = [&](float r2, float inv_r) {
      const PairTerm<float> term = bare_    ? lennard_jones<LjForm::plain, float>({}, 0, inv_r, lj.c6, lj.c12, 0)
                                   : r2 < 1 ? lennard_jones(law_.parameters, r2, inv_r, lj.c6, lj.c12, 0)
                                            : PairTerm<float>{};
      if (c4 == 0 || (!bare_ && r2 >= law_.parameters.lj_end2)) return term;
      const float inv_r2 = inv_r * inv_r, inv_r4 = inv_r2 * inv_r2;
      return PairTerm<float>{mul_add(-c4 * inv_r2, inv_r4, term.force_over_r),
                             mul_add(-0.25F * c4, inv_r4 - (bare_ ? 0 : law_.shift4), term.energy)};
    };
    if (!law_.is_gapsys) return beutler(sigma6, softness, hard);
    const float length = inflection_of_lj / inverse_sixth_root(sigma6);
    return gapsys(softness * length, length, hard, [&](float inv_r) {
      const float inv_r2 = inv_r * inv_r, inv_r6 = inv_r2 * inv_r2 * inv_r2, inv_r8 = inv_r6 * inv_r2;
      return Bends{(13 * lj.c12 * inv_r6 - 7 * lj.c6) * inv_r8 - 5 * c4 * inv_r6,
                   ((56 * lj.c6 - 182 * lj.c12 * inv_r6) * inv_r8 + 30 * c4 * inv_r6) * inv_r};
    });
  }

  /// Closer atoms count as at the least distance, so that r^-14 stays finite.
  template <class Hard>
  TESSERA_INLINE Softened unsoftened(const Hard& hard) const {
    const float r2 = greater(r2_, law_.parameters.least_r2);
    const PairTerm<float> term = hard(r2, inverse_sqrt(r2));
    return {term.force_over_r, term.energy, 0};
  }

  template <class Hard>
  TESSERA_INLINE Softened beutler(float sigma6, float softness, const Hard& hard) const {
    const float least = law_.parameters.least_r2;
    const float r6 = greater(mul_add(softness, sigma6, r2_ * r2_ * r2_), least * least * least);
    const float inv_r = inverse_sixth_root(r6), inv_r2 = inv_r * inv_r, inv_r4 = inv_r2 * inv_r2;
    const PairTerm<float> term = hard(r6 * inv_r4, inv_r);
    const float share = r2_ * inv_r2;
    return {term.force_over_r * (share * share), term.energy, (-1.0F / 6) * term.force_over_r * inv_r4 * sigma6};
  }

  /// The second and third derivatives by the distance.
  struct Bends {
    float second, third;
  };

  /// `growth` is the radius's derivative by the softness.
  template <class Hard, class BendsAt>
  TESSERA_INLINE Softened gapsys(float radius, float growth, const Hard& hard, const BendsAt& bends_at) const {
    if (r2_ >= radius * radius || radius * radius <= law_.parameters.least_r2) return unsoftened(hard);
    const float inv_r = inverse_sqrt(greater(r2_, 1e-12F)), depth = radius - r2_ * inv_r;
    const PairTerm<float> there = hard(radius * radius, 1 / radius);
    const Bends bends = bends_at(1 / radius);
    const float force = there.force_over_r * radius;
    return {mul_add(bends.second, depth, force) * inv_r,
            mul_add(mul_add(0.5F * bends.second, depth, force), depth, there.energy),
            0.5F * bends.third * depth * depth * growth};
  }

  const PerturbedPairLaw& law_;
  float r2_;
  bool bare_;
};

}  // namespace tessera
