// The influence function G in two levels: G = L + R' C R.
//
// L is a stencil on the mesh. R filters the charges onto a top mesh three times coarser, C is a factor for each wave
// there, and R' is the transpose of R. L and C minimise the force error together.
//
// Both are linear in G, and G is nearly linear in a small strain of the cell. So each has seven components, which are
// fitted in one cell: that of G, and the six of the virial, which is minus G's derivative by the strain.
#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "domain/mesh/influence.hpp"

namespace tessera::two_level {

inline constexpr int coarsening = 3;
/// Of R, and at most of L, in points along an axis.
inline constexpr int filter_reach = 6, filter_taps = 2 * filter_reach + 1, greatest_reach = 10;
inline constexpr int components = 1 + Symmetric<float>::size;

/// Top point j takes tap(t) of the point 3 j - filter_reach + t. These are the convolution of boxes of widths 3, 3, 3,
/// 3, 2 and 4. As integers they filter a rank's partial charges exactly, and their multiple zeros at the aliases of the
/// zero wave keep the longest waves, which are the strongest, out of the others.
TESSERA_INLINE constexpr int tap(int t) {
  constexpr int half[] = {1, 6, 20, 46, 80, 110, 122};
  return half[t <= filter_reach ? t : filter_taps - 1 - t];
}
/// Of every third tap.
inline constexpr int tap_sum = 216;

/// A wave along one axis of the mesh. The mesh cannot tell it from its mirror image past the Nyquist wave.
struct AxisWave {
  float number[2];  // of periods along the edge, signed: its own, and the image's
  float window[2];  // W^2 of each
  float response;   // of R, squared
};

/// For `count` waves evenly over the spectrum of an axis of `size` points, from `shift` times their distance on.
std::vector<AxisWave> make_axis_waves(int size, int count, double shift);

/// What gives G at a wave.
struct Spectrum {
  const AxisWave* waves[3];
  Int3 top;      // a third of their numbers
  double shift;  // as for `make_axis_waves`
  ReciprocalCell cell;
  const ScreenPiece* screen;
  float cutoff;  // nm
  float points;  // of the mesh, by which a stencil's transform exceeds the influence function that does the same
};

/// G at a wave of the mesh, with the weights of an error there.
struct WaveTarget {
  double g[components]{};  // as the transform of a stencil
  double force = 0;        // that a unit of the wave's potential exerts, squared
  double charge = 0;       // the wave's expected charge in a liquid, squared

  /// A stencil's transform is smooth and periodic, which the plain influence function is not at the Nyquist waves. So
  /// this is the one that minimises the force error of a wave and its images together (Ballenegger et al., J. Chem.
  /// Theory Comput. 8, 936, 2012).
  TESSERA_INLINE WaveTarget(const Spectrum& s, const AxisWave& x, const AxisWave& y, const AxisWave& z) {
    double windows = 0, screened = 0;
    Symmetric<double> force_by_strain{}, screened_by_strain{};
    for (int image = 0; image < 8; ++image) {
      const int i = image / 4, j = image / 2 % 2, k = image % 2;
      const Float3 numbers{x.number[i], y.number[j], z.number[k]};
      const Wave wave = wave_of(s.cell, s.screen, {numbers.x, 1}, {numbers.y, 1}, {numbers.z, 1});
      const Double3 u = vec_cast<double>(s.cell.inverse.transposed(numbers));
      const double window = double{x.window[i]} * y.window[j] * z.window[k], u2 = norm2(u);
      const double k2 = u2 / (s.cutoff * s.cutoff);  // 1/nm^2
      windows += window;
      charge += window * (k2 + 1) / (k2 + 100);
      force += window * u2;
      screened += window * u2 * wave.factor;
      add_outer(force_by_strain, 2 * window * u, u);
      add_outer(screened_by_strain, window * (wave.stretch * u2 + 2 * wave.factor) * u, u);
    }
    if (screened == 0) return;
    const double scale = s.points / (windows * force);
    g[0] = scale * screened;
    for (int k = 0; k < Symmetric<double>::size; ++k) {
      g[k + 1] = (k < 3 ? g[0] : 0) + scale * screened_by_strain.value[k] - g[0] * force_by_strain.value[k] / force;
    }
  }
};

struct Phase {
  double re, im;

  TESSERA_INLINE Phase operator*(const Phase& b) const { return {re * b.re - im * b.im, re * b.im + im * b.re}; }
};

/// The 27 waves of the mesh that R folds onto one wave of the top mesh.
struct Aliases {
  static constexpr int count = coarsening * coarsening * coarsening;

  double importance[count];     // of an error in G for the forces
  double share[count];          // the best C is the sum of share * (G - L)
  double g[count][components];  // as in WaveTarget
  double saving;                // that C lowers the squared error by saving * C^2
  Phase phase[3]
             [4 * greatest_reach + 1];  // of the top wave, along each axis at offsets of up to twice the greatest reach

  TESSERA_INLINE Aliases(const Spectrum& s, const Int3& top_wave) {
    double felt = 0, spread = 0;
    for (int n = 0; n < count; ++n) {
      const Int3 alias = digits(n);
      const auto along = [&](int axis) { return s.waves[axis][top_wave[axis] + alias[axis] * s.top[axis]]; };
      const AxisWave x = along(0), y = along(1), z = along(2);
      const WaveTarget target(s, x, y, z);
      for (int k = 0; k < components; ++k) g[n][k] = target.g[k];
      const double force = target.force, charge = target.charge;
      const double response = double{x.response} * y.response * z.response;
      importance[n] = force * charge;
      share[n] = force * charge * response;
      felt += force * response;
      spread += charge * response;
    }
    saving = felt * spread;
    // The zero wave has no force. C there takes back what L does to a net charge.
    const bool is_zero = s.shift == 0 && top_wave == Int3{0, 0, 0};
    for (int n = 0; n < count; ++n) share[n] = !is_zero ? share[n] / saving : n == 0 ? 1 : 0;

    for (int axis = 0; axis < 3; ++axis) {
      const double angle = 2 * std::numbers::pi * (top_wave[axis] + s.shift) / (coarsening * s.top[axis]);
      const Phase step{std::cos(angle), std::sin(angle)};
      Phase* const middle = phase[axis] + 2 * greatest_reach;
      middle[0] = {1, 0};
      for (int d = 1; d <= 2 * greatest_reach; ++d) {
        middle[d] = middle[d - 1] * step;
        middle[-d] = {middle[d].re, -middle[d].im};
      }
    }
  }

  TESSERA_INLINE static Int3 digits(int n) { return {n / 9, n / 3 % 3, n % 3}; }
};

/// The sum over aliases of weight * cos(k d), for any offset d of up to twice the greatest reach. The aliases differ by
/// thirds of a turn, so only 27 sums are needed.
class CosineSum {
 public:
  template <class Weight>
  TESSERA_INLINE CosineSum(const Aliases& aliases, Weight weight) : aliases_(aliases) {
    constexpr double sine = std::numbers::sqrt3 / 2;
    for (int c = 0; c < Aliases::count; ++c) {
      double by_turn[coarsening]{};
      for (int n = 0; n < Aliases::count; ++n) {
        const Int3 a = Aliases::digits(n), d = Aliases::digits(c);
        by_turn[(a.x * d.x + a.y * d.y + a.z * d.z) % coarsening] += weight(n);
      }
      sums_[c] = {by_turn[0] - (by_turn[1] + by_turn[2]) / 2, sine * (by_turn[1] - by_turn[2])};
    }
  }

  TESSERA_INLINE double operator()(const Int3& offset) const {
    const Int3 d = offset + Int3{2 * greatest_reach, 2 * greatest_reach, 2 * greatest_reach};
    const auto rest = [&](int axis) { return (offset[axis] + 6 * greatest_reach) % coarsening; };
    const auto& phase = aliases_.phase;
    return (phase[0][d.x] * phase[1][d.y] * phase[2][d.z] * sums_[rest(0) * 9 + rest(1) * 3 + rest(2)]).re;
  }

 private:
  const Aliases& aliases_;
  Phase sums_[Aliases::count];
};

/// L's offsets: one of each two opposite ones within a sphere, and last the centre.
std::vector<Int3> choose_offsets(const Cell& cell, const Int3& size);

/// L's transform is a sum of cosines, one for each offset. Returns their amplitudes, by offset and component.
std::vector<float> fit_stencil(const Cell& cell, const Int3& size, const std::vector<Int3>& offsets,
                               const std::vector<ScreenPiece>& screen, double cutoff);

/// Writes C by component and wave of the top mesh, for a transform that is not normalised.
struct FitTopWave {
  Spectrum spectrum;
  const Int3* offsets;
  int offset_count;
  const float* amplitudes;
  float* factors;

  TESSERA_INLINE void operator()(int wave) const {
    const Int3 top = spectrum.top;
    const int depth = top.z / 2 + 1;
    const Int3 at{wave / depth / top.y, wave / depth % top.y, wave % depth};
    const Aliases aliases(spectrum, at);
    const CosineSum cosines(aliases, [&](int n) { return aliases.share[n]; });
    double sum[components]{};
    for (int n = 0; n < Aliases::count; ++n) {
      for (int k = 0; k < components; ++k) sum[k] += aliases.share[n] * aliases.g[n][k];
    }
    for (int p = 0; p < offset_count; ++p) {
      const double cosine = cosines(offsets[p]);
      for (int k = 0; k < components; ++k) sum[k] -= cosine * amplitudes[p * components + k];
    }
    const bool is_nyquist = 2 * at.z == top.z;  // which some transforms leave out
    const std::int64_t waves = top.x * top.y * depth;
    for (int k = 0; k < components; ++k) {
      factors[k * waves + wave] = is_nyquist ? 0 : static_cast<float>(sum[k] / spectrum.points);
    }
  }
};

}  // namespace tessera::two_level
