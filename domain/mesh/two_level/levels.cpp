#include "domain/mesh/two_level/levels.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

#include "core/nonbonded/halving.hpp"

namespace tessera::two_level {
namespace {

/// Least squares for several right-hand sides, by their normal equations.
class NormalEquations {
 public:
  explicit NormalEquations(std::size_t unknowns) : right(unknowns), matrix_(unknowns * unknowns) {}

  /// Up to the diagonal.
  std::span<double> row(std::size_t p) { return {matrix_.data() + p * right.size(), p + 1}; }

  /// By Cholesky's method. The solutions replace the right-hand sides.
  void solve() {
    for (std::size_t p = 0; p < right.size(); ++p) {
      const std::span<double> own = row(p);
      own[p] *= 1 + 1e-10;  // offsets that the weights cannot tell apart then share their value
      for (std::size_t q = 0; q <= p; ++q) {
        const double rest = own[q] - std::inner_product(own.data(), own.data() + q, row(q).data(), 0.0);
        own[q] = q < p ? rest / row(q)[q] : std::sqrt(rest);
      }
      for (std::size_t q = 0; q < p; ++q) subtract(p, own[q], q);
      for (double& value : right[p]) value /= own[p];
    }
    for (std::size_t p = right.size(); p-- > 0;) {
      for (double& value : right[p]) value /= row(p)[p];
      for (std::size_t q = 0; q < p; ++q) subtract(q, row(p)[q], p);
    }
  }

  std::vector<std::array<double, components>> right;

 private:
  void subtract(std::size_t target, double times, std::size_t source) {
    for (int k = 0; k < components; ++k) right[target][k] -= times * right[source][k];
  }

  std::vector<double> matrix_;
};

/// The fit of L as a sum of cosines, one for each offset and its opposite.
class StencilFit {
 public:
  explicit StencilFit(std::vector<Int3> offsets) : offsets_(std::move(offsets)), equations_(offsets_.size()) {
    for (const Int3& offset : offsets_) {
      for (int axis = 0; axis < 3; ++axis) span_[axis] = std::max(span_[axis], 2 * std::abs(offset[axis]));
    }
    products_.resize(product(2 * span_ + Int3{1, 1, 1}));
  }

  /// The squared error of these waves is the sum of importance * (G - L)^2, less what the best C saves.
  void add(const Aliases& aliases) {
    const CosineSum important(aliases, [&](int n) { return aliases.importance[n]; });
    double* product = products_.data();
    for (int x = -span_.x; x <= span_.x; ++x) {
      for (int y = -span_.y; y <= span_.y; ++y) {
        for (int z = -span_.z; z <= span_.z; ++z) *product++ += important({x, y, z});
      }
    }
    const CosineSum shared(aliases, [&](int n) { return aliases.share[n]; });
    std::vector<double> in_top(offsets_.size());
    std::ranges::transform(offsets_, in_top.begin(), shared);
    for (std::size_t p = 0; p < offsets_.size(); ++p) {
      const std::span<double> row = equations_.row(p);
      const double times = aliases.saving * in_top[p];
      for (std::size_t q = 0; q <= p; ++q) row[q] -= times * in_top[q];
    }
    for (int k = 0; k < components; ++k) {
      double g_in_top = 0;
      for (int n = 0; n < Aliases::count; ++n) g_in_top += aliases.share[n] * aliases.g[n][k];
      const CosineSum wanted(aliases, [&](int n) {
        return aliases.importance[n] * aliases.g[n][k] - aliases.saving * aliases.share[n] * g_in_top;
      });
      for (std::size_t p = 0; p < offsets_.size(); ++p) equations_.right[p][k] += wanted(offsets_[p]);
    }
  }

  /// The cosines' amplitudes, by offset and component.
  std::vector<std::array<double, components>> solve() {
    const auto product_at = [&](const Int3& d) {
      return products_[((d.x + span_.x) * (2 * span_.y + 1) + d.y + span_.y) * (2 * span_.z + 1) + d.z + span_.z];
    };
    for (std::size_t p = 0; p < offsets_.size(); ++p) {
      for (std::size_t q = 0; q <= p; ++q) {
        equations_.row(p)[q] += (product_at(offsets_[p] + offsets_[q]) + product_at(offsets_[p] - offsets_[q])) / 2;
      }
    }
    equations_.solve();
    return equations_.right;
  }

 private:
  std::vector<Int3> offsets_;
  NormalEquations equations_;
  Int3 span_{0, 0, 0};            // the greatest sum or difference of two offsets
  std::vector<double> products_;  // the sum of importance * cos(k d), for each such d
};

}  // namespace

std::vector<AxisWave> make_axis_waves(int size, int count, double shift) {
  std::vector<AxisWave> waves;
  for (int i = 0; i < count; ++i) {
    const double periods = (2 * (i + shift) <= count ? i + shift : i + shift - count) / count;  // per point
    double response = 0;
    for (int t = 0; t < filter_taps; ++t)
      response += tap(t) * std::cos(2 * std::numbers::pi * periods * (t - filter_reach));
    const double image = periods + (periods > 0 ? -1 : 1);
    const auto window = [](double at) {
      return static_cast<float>(std::pow(spreading_transform(at, halving::order, true), 2));
    };
    waves.push_back({{static_cast<float>(periods * size), static_cast<float>(image * size)},
                     {window(periods), periods == 0 ? 0 : window(image)},
                     static_cast<float>(std::pow(response / (coarsening * tap_sum), 2))});
  }
  return waves;
}

std::vector<Int3> choose_offsets(const Cell& cell, const Int3& size) {
  // At this radius, two levels are as accurate as one in a rectangular cell. A skewed cell needs a little more.
  const Double3 lengths = edge_lengths(cell);
  const double box = lengths.x * lengths.y * lengths.z, spacing = std::cbrt(box / static_cast<double>(product(size)));
  const double radius = 6.9 * spacing * std::pow(box / cell.volume(), 1.0 / 6);
  std::vector<Int3> offsets;
  constexpr int side = 2 * greatest_reach + 1;
  for (int i = 0; i <= side * side * side / 2; ++i) {
    const Int3 d =
        Int3{i / side / side, i / side % side, i % side} - Int3{greatest_reach, greatest_reach, greatest_reach};
    const Double3 nm = cell({1.0 * d.x / size.x, 1.0 * d.y / size.y, 1.0 * d.z / size.z});
    if (norm(nm) <= radius) offsets.push_back(d);
  }
  return offsets;
}

std::vector<float> fit_stencil(const Cell& cell, const Int3& size, const std::vector<Int3>& offsets,
                               const std::vector<ScreenPiece>& screen, double cutoff) {
  // The waves of the fit lie between those of a small mesh, which avoids the zero wave and the ambiguous Nyquist waves.
  constexpr int top = 12;
  constexpr double shift = 0.5;
  std::array<std::vector<AxisWave>, 3> waves;
  for (int axis = 0; axis < 3; ++axis) waves[axis] = make_axis_waves(size[axis], coarsening * top, shift);
  const Spectrum spectrum{{waves[0].data(), waves[1].data(), waves[2].data()},
                          {top, top, top},
                          shift,
                          reciprocal_cell(cell, cutoff, 0),
                          screen.data(),
                          static_cast<float>(cutoff),
                          static_cast<float>(product(size))};

  StencilFit fit(offsets);
  // The other half of the waves are the opposites of these.
  for (int i = 0; i < top * top * top / 2; ++i) fit.add(Aliases(spectrum, {i / top / top, i / top % top, i % top}));
  std::vector<float> amplitudes;
  for (const auto& of_offset : fit.solve()) amplitudes.insert(amplitudes.end(), of_offset.begin(), of_offset.end());
  return amplitudes;
}

}  // namespace tessera::two_level
