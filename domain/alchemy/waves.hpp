// What one mesh of mixed charges lacks.
//
// The long-range energy L is to be (1 - lambda) L(qA) + lambda L(qB). The mesh carries L(q) of the mixed charges, which
// is less by lambda (1 - lambda) L(qB - qA). That term involves only the few atoms whose charge changes. They get an
// Ewald sum of their own, with a Gaussian so wide that some 400 waves and each pair's nearest image are enough.
#pragma once

#include <numbers>
#include <vector>

#include "core/numeric/complex.hpp"
#include "core/numeric/random_math.hpp"
#include "domain/alchemy/members.hpp"

namespace tessera::alchemy {

/// Both parts of the sum are cut where their Gaussian has fallen to exp(-this^2).
inline constexpr double ewald_reach = 3;

/// Its periods along the edges. The first wave is zero, and so are those that only fill the list up.
struct alignas(16) Wave {
  Int3 periods;
};

/// Depends only on a rounded shape of the cell, so that a barostat seldom changes it.
struct WaveList {
  Cell shape{};             // with a first edge of one
  float width = 0;          // the Gaussian's alpha times that edge
  std::vector<Wave> waves;  // half of the sphere

  /// Returns whether it has changed.
  bool fit(const Cell& cell);
};

struct Waves {
  static constexpr int slice = 32;  // that one thread sums for one atom

  int count;  // a multiple of that
  const Wave* waves;
  const float* width;
  Complex* amplitudes;  // the structure factors times twice the influence function

  /// In 1/nm.
  TESSERA_INLINE float alpha(const CellMatrices& matrices) const {
    return *width / static_cast<float>(matrices.cell.ax);
  }

  TESSERA_INLINE static Complex phase(const Int3& periods, const Fraction& position) {
    const Fraction n = vec_cast<std::uint32_t>(periods);
    const float angle =
        (std::numbers::pi_v<float> * 0x1p-31F) * signed_value(n.x * position.x + n.y * position.y + n.z * position.z);
    return {fast_cos(angle), fast_sin(angle)};
  }

  /// In 1/nm.
  TESSERA_INLINE static Float3 vector_of(const CellMatrices& matrices, const Float3& periods) {
    return (std::numbers::pi_v<float> * 0x1p-31F) * matrices.counts.transposed(periods);
  }

  /// Stores the wave's amplitude, and gives the sink its part of L(qB - qA).
  template <class Sink>
  TESSERA_INLINE void sum_wave(int wave, const Members& members, const PairParameters& p, const Point& at,
                               Sink& sink) const {
    constexpr float pi = std::numbers::pi_v<float>;
    const Int3 periods = waves[wave].periods;
    Complex sum{};
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
    for (int member = 0; member < members.charged; ++member) {
      sum = mul_add(members.charge_change(member, at), phase(periods, members.fraction(member)), sum);
    }
    const CellMatrices& matrices = *members.matrices;
    const Float3 k = vector_of(matrices, vec_cast<float>(periods));
    const float k2 = norm2(k), spread = 0.25F / (alpha(matrices) * alpha(matrices));
    // Charges come scaled so that their product over a distance in cutoffs is in the pairs' unit of energy.
    const float scale = 4 * pi * p.energy_unit * p.cutoff / static_cast<float>(matrices.cell.volume());
    const float background = wave == 0 ? -0.5F * scale * spread : 0;
    const float factor = k2 == 0 ? background : scale * std::exp(-k2 * spread) / k2;
    amplitudes[wave] = (2 * factor) * sum;

    const float energy = factor * mul_add(sum.re, sum.re, sum.im * sum.im);
    Symmetric<float> virial{{energy, energy, energy, 0, 0, 0}};
    if (k2 != 0) add_outer(virial, (-2 * energy * (1 / k2 + spread)) * k, k);
    sink.add_missing(energy, virial, at);
  }

  /// Minus the gradient of that, for one member and one slice of the waves, in kJ/mol/nm.
  TESSERA_INLINE Float3 force(int member, int first_wave, const Members& members, const Point& at) const {
    const Fraction position = members.fraction(member);
    Float3 sum{};
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
    for (int wave = first_wave; wave < first_wave + slice; ++wave) {
      const Int3 periods = waves[wave].periods;
      const Complex own = phase(periods, position), all = amplitudes[wave];
      sum = mul_add(mul_add(own.im, all.re, -(own.re * all.im)), vec_cast<float>(periods), sum);
    }
    return members.charge_change(member, at) * vector_of(*members.matrices, sum);
  }

  /// What the waves give a pair of unit charges in its nearest image, in the units of pairs.
  TESSERA_INLINE PairTerm<float> in_nearest_image(float r2, const CellMatrices& matrices, float cutoff) const {
    constexpr float least_r2 = 1e-6F;  // the force vanishes there, and only its rounding errors grow
    const float a = alpha(matrices) * cutoff, square = greater(r2, least_r2), inv_r = inverse_sqrt(square);
    const float energy = std::erf(a * square * inv_r) * inv_r;
    return {(energy - 2 * std::numbers::inv_sqrtpi_v<float> * a * std::exp(-a * a * square)) * inv_r * inv_r, energy};
  }
};

/// The weight of L(qB - qA) in the energy.
TESSERA_INLINE float missing_share(const Point& at) { return at.coulomb.weight[0] * at.coulomb.weight[1]; }

}  // namespace tessera::alchemy
