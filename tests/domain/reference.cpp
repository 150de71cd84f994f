#include "tests/domain/reference.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <set>
#include <utility>

#include "core/bonded/forms/angle.hpp"
#include "core/bonded/forms/bond.hpp"
#include "core/bonded/forms/cross_term.hpp"
#include "core/bonded/forms/dihedral.hpp"
#include "core/bonded/forms/improper.hpp"
#include "core/bonded/forms/pair14.hpp"
#include "core/bonded/forms/polynomial_dihedral.hpp"
#include "core/bonded/forms/urey_bradley.hpp"
#include "core/numeric/units.hpp"

namespace tessera::test {
namespace {

using std::numbers::pi;
using Points = std::vector<Double3>;

constexpr double step = 1e-6;  // nm

double square(double x) { return x * x; }

/// r^-n under the modifier, within the cutoff.
double modified_power(const Interactions& settings, double r, int n) {
  const double on = settings.switch_distance, off = settings.cutoff, plain = std::pow(r, -n), half = n / 2.0;
  const double t = std::max(0.0, (r - on) / (off - on));
  switch (settings.electrostatics == Electrostatics::direct ? LjModifier::none : settings.lj_modifier) {
    case LjModifier::shift: return plain - std::pow(off, -n);
    case LjModifier::potential_switch: return plain * (1 - t * t * t * (10 - 15 * t + 6 * t * t));
    case LjModifier::charmm_switch:
      if (r < on) return plain;
      return plain * square(off * off - r * r) * (off * off + 2 * r * r - 3 * on * on) /
             std::pow(off * off - on * on, 3);
    case LjModifier::force_switch:
      if (r < on) return plain - std::pow(on * off, -half);
      return square(std::pow(r, -half) - std::pow(off, -half)) / (1 - std::pow(on / off, half));
    default: return plain;
  }
}

class Summation {
 public:
  explicit Summation(const Sample& sample)
      : sample_(sample), system_(sample.system), settings_(sample.interactions), x_(sample.positions) {
    result_.forces.resize(x_.size());
  }

  Reference run() {
    add_bonded();
    add_pairs();
    if (settings_.electrostatics == Electrostatics::ewald) add_waves();
    for (const System::VirtualSite& site : system_.sites) hand_over(site);
    return result_;
  }

 private:
  /// Ewald's sums end where their terms have fallen by exp(-decay^2), the real one at half the cell.
  static constexpr double decay = 3.8;
  double ewald_range() const { return std::min({sample_.cell.ax, sample_.cell.by, sample_.cell.cz}) / 2; }
  double alpha() const { return decay / ewald_range(); }

  void add_energy(term::Index index, double energy) {
    result_.sums.energy[index] += energy;
    result_.size[index] += std::abs(energy);
  }
  void add_force(int atom, const Double3& arm, const Double3& force) {
    result_.forces[atom] += force;
    add_outer(result_.sums.virial, arm, force);
    result_.virial_size += norm(arm) * norm(force);
  }

  /// Adds minus the gradient of `energy`, with arms from `origin`.
  void add_gradient(std::span<const int> atoms, const Double3& origin,
                    const std::function<double(const Points&)>& energy) {
    const Points x = points(atoms);
    for (std::size_t k = 0; k < x.size(); ++k) {
      Double3 force{};
      for (int axis = 0; axis < 3; ++axis) {
        Points before = x, after = x;
        before[k][axis] -= step;
        after[k][axis] += step;
        force[axis] = (energy(before) - energy(after)) / (2 * step);
      }
      add_force(atoms[k], x[k] - origin, force);
    }
  }
  Points points(std::span<const int> atoms) const {
    Points x;
    for (const int atom : atoms) x.push_back(x_[atom]);
    return x;
  }
  void add_term(term::Index index, std::span<const int> atoms, const std::function<double(const Points&)>& energy) {
    add_energy(index, energy(points(atoms)));
    add_gradient(atoms, x_[atoms[0]], energy);
  }
  void add_radial(term::Index index, int i, int j, const Double3& apart, const std::function<double(double)>& energy) {
    const double r = norm(apart), h = step * r;
    const Double3 force = (energy(r - h) - energy(r + h)) / (2 * h * r) * apart;
    add_energy(index, energy(r));
    add_force(i, apart, force);
    add_force(j, {}, -force);
  }

  void add_bonded() {
    const auto torsion = [](const Points& x, int k = 0) { return dihedral_angle(x[k], x[k + 1], x[k + 2], x[k + 3]); };
    const auto add_spring = [&](term::Index index, const Bond::Term& bond) {
      add_term(index, bond.atoms,
               [&](const Points& x) { return bond.k / 2 * square(norm(x[0] - x[1]) - bond.length); });
    };
    for (const auto& t : system_.terms.of<Bond>()) {
      const auto is_constraint = [&](const System::Constraint& constraint) { return constraint.atoms == t.atoms; };
      const bool to_hydrogen = system_.atoms[t.atoms[0]].hydrogen || system_.atoms[t.atoms[1]].hydrogen;
      if (!to_hydrogen || std::ranges::any_of(system_.constraints, is_constraint)) add_spring(term::bond, t);
    }
    for (const auto& t : system_.terms.of<UreyBradley>()) add_spring(term::urey_bradley, t);
    for (const auto& t : system_.terms.of<Angle>()) {
      if (system_.atoms[t.atoms[1]].name == "O") continue;
      add_term(term::angle, t.atoms,
               [&](const Points& x) { return t.k / 2 * square(angle_between(x[0], x[1], x[2]) - t.angle); });
    }
    for (const auto& t : system_.terms.of<Dihedral>()) {
      add_term(t.improper ? term::improper : term::dihedral, t.atoms,
               [&](const Points& x) { return t.k * (1 + std::cos(t.periodicity * torsion(x) - t.phase)); });
    }
    for (const auto& t : system_.terms.of<PolynomialDihedral>()) {
      for (int n = 0; n < std::ssize(t.c); ++n) {
        add_term(term::dihedral, t.atoms, [&](const Points& x) { return t.c[n] * std::pow(-std::cos(torsion(x)), n); });
      }
    }
    for (const auto& t : system_.terms.of<Improper>()) {
      add_term(term::improper, t.atoms,
               [&](const Points& x) { return t.k / 2 * square(std::remainder(torsion(x) - t.angle, 2 * pi)); });
    }
    for (const auto& t : system_.terms.of<CrossTerm>()) {
      add_term(term::cmap, t.atoms, [&](const Points& x) { return map_energy(torsion(x), torsion(x, 4)); });
    }
    for (const auto& t : system_.terms.of<Pair14>()) {
      const auto [i, j] = t.atoms;
      add_radial(term::coulomb14, i, j, x_[i] - x_[j], [&](double r) { return units::coulomb * t.charge_product / r; });
      add_radial(term::lj14, i, j, x_[i] - x_[j],
                 [&](double r) { return t.lj.c12 * std::pow(r, -12) - t.lj.c6 * std::pow(r, -6); });
    }
  }

  /// What is taken from 1 / r in a pair's energy.
  double screen(double r) const {
    if (settings_.electrostatics == Electrostatics::direct) return 0;
    if (settings_.electrostatics == Electrostatics::ewald) return std::erf(alpha() * r) / r;
    const double k = (settings_.rf_dielectric - 1) / (2 * settings_.rf_dielectric + 1);
    return (1 + k - k * square(r / settings_.cutoff)) / settings_.cutoff;
  }

  void add_pairs() {
    const bool direct = settings_.electrostatics == Electrostatics::direct;
    const bool ewald = settings_.electrostatics == Electrostatics::ewald;
    const bool screens_excluded = ewald || settings_.rf_excluded_pairs;
    const double lj_range = direct ? INFINITY : settings_.cutoff, range = ewald ? ewald_range() : lj_range;
    std::set<std::pair<int, int>> exclusions;
    for (const auto& [i, j] : system_.exclusions) exclusions.insert(std::minmax(i, j));
    for (int i = 0; i < sample_.atoms(); ++i) {
      const System::Atom& a = system_.atoms[i];
      if (screens_excluded) add_energy(term::coulomb, -units::coulomb * square(a.charge) * screen(1e-9) / 2);
      for (int j = i + 1; j < sample_.atoms(); ++j) {
        const System::Atom& b = system_.atoms[j];
        const Double3 apart = direct ? x_[i] - x_[j] : nearest_image(sample_.cell, x_[i] - x_[j]);
        const double distance = norm(apart), charges = units::coulomb * a.charge * b.charge;
        if (exclusions.contains({i, j})) {
          if (!screens_excluded || (!ewald && distance >= range)) continue;
          add_radial(term::coulomb, i, j, apart, [&](double r) { return -charges * screen(r); });
        } else if (distance < range) {
          add_radial(term::coulomb, i, j, apart, [&](double r) { return charges * (1 / r - screen(r)); });
          const System::LennardJones lj = system_.lj[a.lj_type * system_.lj_types + b.lj_type];
          if (distance >= lj_range || lj.c12 == 0) continue;
          add_radial(term::lj, i, j, apart, [&](double r) {
            return lj.c12 * modified_power(settings_, r, 12) - lj.c6 * modified_power(settings_, r, 6);
          });
        }
      }
    }
  }

  /// Ewald's reciprocal sum for a neutral cell, over half of the waves.
  void add_waves() {
    const double limit = 2 * alpha() * decay;
    const Int3 most = vec_cast<int>(limit / (2 * pi) * edge_lengths(sample_.cell));
    for (int h = 0; h <= most.x; ++h) {
      for (int k = h == 0 ? 0 : -most.y; k <= most.y; ++k) {
        for (int l = h == 0 && k == 0 ? 1 : -most.z; l <= most.z; ++l) {
          const Double3 wave = 2 * pi * sample_.cell.inverse().transposed(vec_cast<double>(Int3{h, k, l}));
          if (norm(wave) < limit) add_wave(wave);
        }
      }
    }
  }
  void add_wave(const Double3& wave) {
    const double damping = norm2(wave) / square(2 * alpha());
    const double weight = 4 * pi * units::coulomb / sample_.cell.volume() * std::exp(-damping) / norm2(wave);
    std::vector<std::complex<double>> parts;
    std::complex<double> total;
    for (int i = 0; i < sample_.atoms(); ++i) {
      total += parts.emplace_back(system_.atoms[i].charge * std::polar(1.0, dot(wave, x_[i])));
    }
    const double energy = weight * std::norm(total);
    add_energy(term::coulomb, energy);
    for (int i = 0; i < sample_.atoms(); ++i)
      add_force(i, {}, 2 * weight * (parts[i] * std::conj(total)).imag() * wave);
    add_outer(result_.sums.virial, -2 * energy * (1 + damping) / norm2(wave) * wave, wave);
    for (int axis = 0; axis < 3; ++axis) result_.sums.virial.value[axis] += energy;
  }

  void hand_over(const System::VirtualSite& site) {
    const Double3 force = std::exchange(result_.forces[site.atom], {});
    add_gradient(site.parents, x_[site.atom],
                 [&](const Points& x) { return -dot(force, site_position(site.rule, x[0], x[1], x[2])); });
  }

  const Sample& sample_;
  const System& system_;
  const Interactions& settings_;
  const Points& x_;
  Reference result_;
};

}  // namespace

double angle_between(const Double3& a, const Double3& b, const Double3& c) {
  return std::atan2(norm(cross(a - b, c - b)), dot(a - b, c - b));
}

double dihedral_angle(const Double3& a, const Double3& b, const Double3& c, const Double3& d) {
  const Double3 near = cross(b - a, c - b), far = cross(c - b, d - c);
  return std::atan2(norm(c - b) * dot(b - a, far), dot(near, far));
}

Double3 nearest_image(const Cell& cell, Double3 apart) {
  apart -= cell({0, 0, std::rint(apart.z / cell.cz)});
  apart -= cell({0, std::rint(apart.y / cell.by), 0});
  return apart - cell({std::rint(apart.x / cell.ax), 0, 0});
}

Reference compute_reference(const Sample& sample) { return Summation(sample).run(); }

void keep_pairs_off_cutoff(Sample& sample) {
  constexpr double margin = 3e-6;  // nm
  double& cutoff = sample.interactions.cutoff;
  std::set<double, std::greater<>> distances;
  for (int i = 0; i < sample.atoms(); ++i) {
    for (int j = 0; j < i; ++j) {
      const double distance = norm(nearest_image(sample.cell, sample.positions[i] - sample.positions[j]));
      if (std::abs(distance - cutoff) < 0.01) distances.insert(distance);
    }
  }
  for (const double distance : distances) {
    if (std::abs(distance - cutoff) <= margin) cutoff = distance - margin;
  }
}

}  // namespace tessera::test
