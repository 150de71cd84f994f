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
  explicit StencilFit(std::vector<Int3> offsets) : offsets_(std::move(offsets)), equations_(offsets_.size()) {}

  /// The squared error of these waves is the sum of importance * (G - L)^2, less what the best C saves.
  void add(const Aliases& aliases) {
    const CosineSum important(aliases, [&](int n) { return aliases.importance[n]; });
    for (int i = 0; i < span * span * span; ++i) {
      products_[i] += important(Int3{i / span / span, i / span % span, i % span} - Int3{2 * reach, 2 * reach, 2 * reach});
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
      return products_[((d.x + 2 * reach) * span + d.y + 2 * reach) * span + d.z + 2 * reach];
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
  static constexpr int span = 2 * taps - 1;  // of the sums and differences of two offsets

  std::vector<Int3> offsets_;
  NormalEquations equations_;
  std::vector<double> products_ = std::vector<double>(std::size_t{span} * span * span);
};

}  // namespace

std::vector<AxisWave> make_axis_waves(int size, int count, double shift) {
  std::vector<AxisWave> waves;
  for (int i = 0; i < count; ++i) {
    const double periods = (2 * (i + shift) <= count ? i + shift : i + shift - count) / count;  // per point
    double response = 0;
    for (int t = 0; t < taps; ++t) response += tap(t) * std::cos(2 * std::numbers::pi * periods * (t - reach));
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

std::vector<Line> choose_lines(const Cell& cell, const Int3& size) {
  const Double3 x = cell({1.0 / size.x, 0, 0}), y = cell({0, 1.0 / size.y, 0}), z = cell({0, 0, 1});
  const double area = std::abs(dot(cross(x, y), z)) / norm(z);  // for each line, seen along z
  const double radius = atof(getenv("RAD"));
  std::vector<Line> lines;
  for (int i = -reach; i <= reach; ++i) {
    for (int j = -reach; j <= reach; ++j) {
      const Double3 offset = static_cast<double>(i) * x + static_cast<double>(j) * y;
      if (norm2(cross(offset, z)) <= radius * radius * area * norm2(z)) lines.push_back({i, j});
    }
  }
  return lines;
}

std::vector<float> fit_stencil(const Cell& cell, const Int3& size, const std::vector<Line>& lines,
                               const std::vector<ScreenPiece>& screen, double cutoff) {
  // The waves of the fit lie between those of a small mesh, which avoids the zero wave and the ambiguous Nyquist waves.
  const int top = atoi(getenv("TOP"));
  constexpr double shift = 0.5;
  std::array<std::vector<AxisWave>, 3> waves;
  for (int axis = 0; axis < 3; ++axis) waves[axis] = make_axis_waves(size[axis], coarsening * top, shift);
  const Spectrum spectrum{{waves[0].data(), waves[1].data(), waves[2].data()}, {top, top, top}, shift,
                          reciprocal_cell(cell, cutoff, 0), screen.data(), static_cast<float>(cutoff),
                          static_cast<float>(product(size))};

  const std::size_t entries = lines.size() * taps, unknowns = entries / 2 + 1;  // the last is the centre
  std::vector<Int3> offsets;
  for (std::size_t p = 0; p < unknowns; ++p) {
    offsets.push_back({lines[p / taps].x, lines[p / taps].y, static_cast<int>(p % taps) - reach});
  }
  StencilFit fit(offsets);
  // The other half of the waves are the opposites of these.
  for (int i = 0; i < top * top * top / 2; ++i) fit.add(Aliases(spectrum, {i / top / top, i / top % top, i % top}));
  const auto amplitudes = fit.solve();

  std::vector<float> stencil(components * lines.size() * padded_taps);
  for (std::size_t k = 0; k < components; ++k) {
    for (std::size_t entry = 0; entry < entries; ++entry) {
      const std::size_t p = std::min(entry, entries - 1 - entry);
      stencil[(k * lines.size() + entry / taps) * padded_taps + entry % taps] =
          static_cast<float>(amplitudes[p][k] / (p + 1 < unknowns ? 2 : 1));
    }
  }
  return stencil;
}

}  // namespace tessera::two_level
