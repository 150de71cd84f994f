#include "domain/mesh/influence.hpp"

#include <cmath>
#include <complex>
#include <numbers>

#include "core/nonbonded/halving.hpp"

namespace tessera {
namespace {

/// W along an axis, for a wave of so many periods per mesh point.
double spreading_transform(double periods, int order, bool halved) {
  if (periods == 0) return 1;
  const double angle = std::numbers::pi * periods / (halved ? 2 : 1), spline = std::pow(std::sin(angle) / angle, order);
  if (!halved) return spline;
  double filter = 0;
  for (int t = 0; t < halving::taps; ++t) filter += halving::tap(t) / 2.0 * std::cos(angle * (2 * t - halving::lag));
  return spline * filter;
}

}  // namespace

std::vector<Mode> make_modes(std::span<const int> frequencies, int size, int order, bool halved) {
  std::vector<Mode> modes;
  for (const int frequency : frequencies) {
    const int number = 2 * frequency <= size ? frequency : frequency - size;
    const double weight = std::pow(spreading_transform(static_cast<double>(number) / size, order, halved), -2);
    modes.push_back({static_cast<float>(number), 2 * number == size ? 0 : static_cast<float>(weight)});
  }
  return modes;
}

std::vector<ScreenPiece> make_screen(std::span<const double> chi) {
  // Three-point Gauss quadrature on each of many panels, as the closed form cancels badly at small u.
  constexpr int panels = 128;
  const double offset = std::sqrt(0.15);
  const std::array<std::array<double, 2>, 3> rule{
      {{0.5 - offset, 5.0 / 18}, {0.5, 8.0 / 18}, {0.5 + offset, 5.0 / 18}}};
  std::vector<std::array<double, 4>> sums(ScreenPiece::count);
  for (int panel = 0; panel < panels; ++panel) {
    for (const auto& [node, weight] : rule) {
      const double x = (panel + node) / panels;
      double value = 0;
      for (auto c = chi.rbegin(); c != chi.rend(); ++c) value = value * x * x + *c;
      const std::complex<double> turn = std::polar(1.0, x / ScreenPiece::per_unit);
      std::complex<double> wave = value * weight / panels;
      for (auto& sum : sums) {
        sum[0] += wave.real();
        sum[1] -= wave.imag() * x;
        sum[2] -= wave.real() * (x * x / 2);
        sum[3] += wave.imag() * (x * x * x / 6);
        wave *= turn;
      }
    }
  }
  std::vector<ScreenPiece> screen(sums.size());
  for (std::size_t i = 0; i < sums.size(); ++i) {
    for (int k = 0; k < 4; ++k) screen[i].c[k] = static_cast<float>(sums[i][k]);
  }
  return screen;
}

ReciprocalCell reciprocal_cell(const Cell& cell, double cutoff, double background) {
  constexpr double pi = std::numbers::pi;
  return {cell.inverse().scaled<float>(2 * pi * cutoff),
          static_cast<float>(4 * pi * units::coulomb * cutoff * cutoff / cell.volume()), background / cell.volume()};
}

double background_coefficient(std::span<const double> chi, double cutoff, double charge) {
  double second_moment = 0;
  for (std::size_t k = 0; k < chi.size(); ++k) second_moment += chi[k] / static_cast<double>(2 * k + 3);
  return -std::numbers::pi * units::coulomb * charge * charge * cutoff * cutoff * second_moment;
}

}  // namespace tessera
