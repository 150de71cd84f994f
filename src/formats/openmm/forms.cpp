#include "src/formats/openmm/forms.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tessera::openmm {
namespace {

using std::numbers::pi;

/// Whether `holds` is true at evenly spaced points between `low` and `high`, which each curve offsets differently.
template <class Predicate>
bool holds_between(double low, double high, Sampling sampling, const Predicate& holds) {
  const std::int64_t points = std::max<std::int64_t>(16, 2048 / sampling.count);
  const double offset = std::fmod(static_cast<double>(sampling.index + 1) * std::numbers::phi, 1);
  for (std::int64_t k = 0; k < points; ++k) {
    if (!holds(low + (high - low) * (static_cast<double>(k) + offset) / static_cast<double>(points))) return false;
  }
  return true;
}

/// What the shape makes of r^-2n.
double inverse_power(const LjShape& shape, int n, double r) {
  const double inverse = std::pow(r, -n), plain = inverse * inverse;
  if (shape.modifier == LjModifier::none) return plain;
  const double outer = std::pow(shape.cutoff, -n), inner = std::pow(shape.switch_distance, -n);
  if (shape.modifier == LjModifier::shift) return plain - outer * outer;
  const bool switched = r > shape.switch_distance;
  if (shape.modifier == LjModifier::force_switch) {
    return switched ? (inverse - outer) * (inverse - outer) / (1 - outer / inner) : plain - inner * outer;
  }
  const double start = shape.switch_distance * shape.switch_distance;
  const double t = switched ? (r * r - start) / (shape.cutoff * shape.cutoff - start) : 0;
  return plain * (1 - t) * (1 - t) * (1 + 2 * t);
}

}  // namespace

std::optional<System::LennardJones> fit_lennard_jones(const Curve& energy, const LjShape& shape, Sampling sampling) {
  constexpr double near = 0.25, far = 0.45;  // nm, inside any cutoff
  const double near12 = inverse_power(shape, 6, near), near6 = inverse_power(shape, 3, near);
  const double far12 = inverse_power(shape, 6, far), far6 = inverse_power(shape, 3, far);
  const double at_near = energy(near), at_far = energy(far), determinant = near12 * far6 - near6 * far12;
  System::LennardJones lj{.c6 = (at_near * far12 - at_far * near12) / determinant,
                          .c12 = (at_near * far6 - at_far * near6) / determinant};
  if (!std::isfinite(lj.c6) || !std::isfinite(lj.c12)) return std::nullopt;
  // Rounding leaves a trace of a power that is absent.
  if (std::abs(lj.c6 * near6) < 1e-13 * std::abs(at_near)) lj.c6 = 0;
  if (std::abs(lj.c12 * near12) < 1e-13 * std::abs(at_near)) lj.c12 = 0;

  const auto matches = [&](double r) {
    const double inverse6 = std::pow(r, -6), size = (std::abs(lj.c12) * inverse6 + std::abs(lj.c6)) * inverse6;
    const double expected = lj.c12 * inverse_power(shape, 6, r) - lj.c6 * inverse_power(shape, 3, r);
    return std::abs(energy(r) - expected) <= 1e-7 * size;
  };
  if (!holds_between(0.05, shape.cutoff > 0 ? shape.cutoff : 5, sampling, matches)) return std::nullopt;
  return lj;
}

std::optional<Harmonic> fit_improper(const Curve& energy, std::span<const double> angles, Sampling sampling) {
  for (const double angle : angles) {
    const double k = 2 * energy(std::remainder(angle + (std::sin(angle) > 0 ? -1 : 1), 2 * pi));
    const auto matches = [&](double phi) {
      const double value = energy(phi), wrapped = std::remainder(phi - angle, 2 * pi);
      // Files give pi to six decimals.
      const auto is_square_of = [&](double d) { return std::abs(value - k / 2 * d * d) <= 1e-5 * std::abs(k); };
      return is_square_of(wrapped) || (std::abs(wrapped) > pi / 2 && is_square_of(phi - angle));
    };
    if (std::isfinite(k) && holds_between(-pi, pi, sampling, matches)) return Harmonic{k, angle};
  }
  return std::nullopt;
}

}  // namespace tessera::openmm
