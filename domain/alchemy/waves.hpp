// What one mesh of mixed sources lacks.
//
// The long-range energy L is to be (1 - lambda) L(qA) + lambda L(qB). The mesh carries L(q) of the mixed sources, which
// is less by lambda (1 - lambda) L(qB - qA). That term involves only the few atoms whose source changes. They get an
// Ewald sum of their own, with a Gaussian so wide that some 400 waves and each pair's nearest image are enough.
// `Sources` is one of the kinds in mesh_sources.hpp.
#pragma once

#include <numbers>
#include <vector>

#include "core/numeric/complex.hpp"
#include "core/numeric/random_math.hpp"
#include "domain/alchemy/mesh_sources.hpp"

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
  Complex* amplitudes;  // by mesh and wave: the structure factor times twice the influence function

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
  template <class Sources, class Sink>
  TESSERA_INLINE void sum_wave(int wave, const Members& members, const PairParameters& p, const Point& at,
                               Sink& sink) const {
    const Int3 periods = waves[wave].periods;
    Complex sum{};
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
    for (int member = 0; member < Sources::changing(members); ++member) {
      sum = mul_add(Sources::change(members, member, at), phase(periods, members.fraction(member)), sum);
    }
    const CellMatrices& matrices = *members.matrices;
    const Float3 k = vector_of(matrices, vec_cast<float>(periods));
    const Influence influence = Sources::influence(norm2(k), alpha(matrices), p);
    // Each wave but the first stands for its opposite too.
    const float weight = (wave == 0 ? 0.5F : norm2(k) == 0 ? 0 : 1) / static_cast<float>(matrices.cell.volume());
    amplitudes[Sources::mesh * count + wave] = (2 * weight * influence.factor) * sum;

    const float power = weight * mul_add(sum.re, sum.re, sum.im * sum.im), energy = power * influence.factor;
    Symmetric<float> virial{{energy, energy, energy, 0, 0, 0}};
    add_outer(virial, (2 * power * influence.slope) * k, k);
    sink.add_missing(Sources{}, energy, virial, at);
  }

  /// Minus the gradient of that, for one member and one slice of the waves, in kJ/mol/nm.
  template <class Sources>
  TESSERA_INLINE Float3 force(int member, int first_wave, const Members& members, const Point& at) const {
    const Fraction position = members.fraction(member);
    Float3 sum{};
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
    for (int wave = first_wave; wave < first_wave + slice; ++wave) {
      const Int3 periods = waves[wave].periods;
      const Complex own = phase(periods, position), all = amplitudes[Sources::mesh * count + wave];
      sum = mul_add(mul_add(own.im, all.re, -(own.re * all.im)), vec_cast<float>(periods), sum);
    }
    return Sources::change(members, member, at) * vector_of(*members.matrices, sum);
  }
};

}  // namespace tessera::alchemy
