#include "sample.hpp"

#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <random>

#include "core/numeric/units.hpp"

namespace tessera::mesh_test {
namespace {

using std::numbers::pi;

struct Molecule {
  std::array<Double3, 3> sites;
  std::array<double, 3> charges;
};

/// Lennard-Jones and a reaction field, cut by molecule.
double interaction(const Cell& cell, const Cell& inverse, const Molecule& a, const Molecule& b) {
  constexpr double cutoff = 0.7, field = 0.5 / (cutoff * cutoff * cutoff), sigma2 = 0.315 * 0.315;
  const Double3 edges = inverse(a.sites[0] - b.sites[0]);
  const auto nearest = [](double x) { return std::rint(x); };
  const Double3 shift = cell({nearest(edges.x), nearest(edges.y), nearest(edges.z)});
  const double r2 = norm2(a.sites[0] - b.sites[0] - shift);
  if (r2 > cutoff * cutoff) return 0;
  if (r2 < 0.22 * 0.22) return 1e4 / r2;
  const double s2 = sigma2 / r2, s6 = s2 * s2 * s2;
  double energy = 4 * 0.636 * s6 * (s6 - 1);
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      const double d2 = norm2(a.sites[i] - b.sites[j] - shift);
      energy += units::coulomb * a.charges[i] * b.charges[j] * (1 / std::sqrt(d2) + field * d2 - 1.5 / cutoff);
    }
  }
  return energy;
}

/// Calls visit(m) for the integer vectors within `reach` on each axis.
template <class Visit>
void for_lattice(const Int3& reach, Visit visit) {
  for (int x = -reach.x; x <= reach.x; ++x) {
    for (int y = -reach.y; y <= reach.y; ++y) {
      for (int z = -reach.z; z <= reach.z; ++z) visit(Int3{x, y, z});
    }
  }
}

struct Radial {
  double energy, force_over_r;
};

/// Over all images within the cutoff. `self` is the limit of the energy less 1 / r at zero.
template <class Function>
Coulomb lattice_sum(const Sample& sample, double cutoff, double self, Function radial) {
  const Double3 height = heights(sample.cell);
  const auto reach = [&](int axis) { return static_cast<int>(std::floor(cutoff / height[axis] + 0.5)); };
  std::vector<Double3> shifts;
  for_lattice({reach(0), reach(1), reach(2)}, [&](Int3 m) { shifts.push_back(sample.cell(vec_cast<double>(m))); });
  const Cell inverse = sample.cell.inverse();
  Coulomb sum{std::vector<Double3>(sample.charges.size())};
  for (std::size_t i = 0; i < sample.charges.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double strength = units::coulomb * sample.charges[i] * sample.charges[j] * (i == j ? 0.5 : 1);
      const Double3 edges = inverse(sample.positions[i] - sample.positions[j]);
      const Double3 near = sample.cell(edges - Double3{std::rint(edges.x), std::rint(edges.y), std::rint(edges.z)});
      if (i == j) sum.energy += strength * self;
      for (const Double3& shift : shifts) {
        const Double3 apart = near + shift;
        const double r2 = norm2(apart);
        if (r2 == 0 || r2 >= cutoff * cutoff) continue;
        const Radial term = radial(std::sqrt(r2));
        const Double3 force = strength * term.force_over_r * apart;
        sum.energy += strength * term.energy;
        sum.forces[i] += force;
        sum.forces[j] -= force;
        add_outer(sum.virial, apart, force);
      }
    }
  }
  return sum;
}

}  // namespace

Coulomb& Coulomb::operator+=(const Coulomb& other) {
  for (std::size_t i = 0; i < forces.size(); ++i) forces[i] += other.forces[i];
  energy += other.energy;
  for (int k = 0; k < Symmetric<double>::size; ++k) virial.value[k] += other.virial.value[k];
  return *this;
}

Sample make_water(const Cell& cell, int cations) {
  std::mt19937 engine(7);
  const auto uniform = [&] { return 0x1p-32 * static_cast<double>(engine()); };
  const auto in_cube = [&] { return Double3{2 * uniform() - 1, 2 * uniform() - 1, 2 * uniform() - 1}; };
  const auto turn = [&](Molecule& molecule, double size) {
    const Double3 axis = size * in_cube();
    for (int site = 1; site < 3; ++site) {
      const Double3 arm = molecule.sites[site] - molecule.sites[0];
      molecule.sites[site] += 2 / (1 + norm2(axis)) * cross(axis, arm + cross(axis, arm));
    }
  };
  const int count = static_cast<int>(33 * cell.volume());
  std::vector<Molecule> molecules;
  for (int m = 0; m < count; ++m) {
    const Double3 at = cell(static_cast<double>(m) * Double3{0.8191725134, 0.6710436067, 0.5497004779});  // even fill
    const Double3 edges = cell.inverse()(at),
                  origin = cell({std::fmod(edges.x, 1), std::fmod(edges.y, 1), std::fmod(edges.z, 1)});
    molecules.push_back({{origin, origin + Double3{0.0757, 0.0586, 0}, origin + Double3{-0.0757, 0.0586, 0}},
                         m < count - cations ? std::array{-0.834, 0.417, 0.417} : std::array{1.0, 0.0, 0.0}});
    turn(molecules.back(), 2);
  }
  const Cell inverse = cell.inverse();
  for (int trial = 0; trial < 250 * count; ++trial) {
    Molecule &old = molecules[trial % count], moved = old;
    const Double3 step = 0.02 * in_cube();
    for (Double3& site : moved.sites) site += step;
    turn(moved, 0.2);
    double change = 0;
    for (const Molecule& other : molecules) {
      if (&other != &old) change += interaction(cell, inverse, moved, other) - interaction(cell, inverse, old, other);
    }
    if (uniform() < std::exp(-change / (300 * units::boltzmann))) old = moved;
  }
  Sample sample{cell};
  for (const Molecule& molecule : molecules) {
    sample.positions.insert(sample.positions.end(), molecule.sites.begin(), molecule.sites.end());
    sample.charges.insert(sample.charges.end(), molecule.charges.begin(), molecule.charges.end());
  }
  return sample;
}

Sample replicated(const Sample& sample, int copies) {
  Sample whole{sample.cell.scaled<double>(copies)};
  const Int3 size{copies, copies, copies};
  for (int copy = 0; copy < product(size); ++copy) {
    const Double3 shift =
        sample.cell(vec_cast<double>(Int3{copy / copies / copies, copy / copies % copies, copy % copies}));
    for (const Double3& position : sample.positions) whole.positions.push_back(position + shift);
    whole.charges.insert(whole.charges.end(), sample.charges.begin(), sample.charges.end());
  }
  return whole;
}

Coulomb ewald_sum(const Sample& sample) {
  constexpr double decay = 4.5;  // both parts are cut where they have fallen by exp(-decay^2)
  const double volume = sample.cell.volume(), alpha = 5 / std::cbrt(volume), peak = 2 * alpha / std::sqrt(pi);
  Coulomb sum = lattice_sum(sample, decay / alpha, -peak, [&](double r) {
    const double energy = std::erfc(alpha * r) / r;
    return Radial{energy, (energy + peak * std::exp(-alpha * alpha * r * r)) / (r * r)};
  });
  const auto add_isotropic = [&](double energy) {
    sum.energy += energy;
    for (int axis = 0; axis < 3; ++axis) sum.virial.value[axis] += energy;
  };
  std::vector<std::complex<double>> phases(sample.charges.size());
  for_lattice(vec_cast<int>(decay * alpha / pi * edge_lengths(sample.cell)), [&](Int3 m) {
    const Double3 k = 2 * pi * sample.cell.inverse().transposed(vec_cast<double>(m));
    const double k2 = norm2(k), exponent = k2 / (4 * alpha * alpha);
    if (exponent > decay * decay) return;
    std::complex<double> structure = 0;
    for (std::size_t i = 0; i < phases.size(); ++i) {
      structure += phases[i] = sample.charges[i] * std::polar(1.0, dot(k, sample.positions[i]));
    }
    if (k2 == 0) return add_isotropic(-units::coulomb * pi * std::norm(structure) / (2 * volume * alpha * alpha));
    const double weight = 4 * pi * units::coulomb / volume * std::exp(-exponent) / k2;
    const double energy = weight * std::norm(structure) / 2;
    add_isotropic(energy);
    add_outer(sum.virial, -2 * energy * (1 + exponent) / k2 * k, k);
    for (std::size_t i = 0; i < phases.size(); ++i) sum.forces[i] += weight * (phases[i] * conj(structure)).imag() * k;
  });
  return sum;
}

Coulomb pair_sum(const Sample& sample, const Splitting& splitting, double cutoff) {
  return lattice_sum(sample, cutoff, -splitting.chi[0] / cutoff, [&](double r) {
    const double x = r / cutoff;
    double x_chi = 0, share = 1, power = x, exponent = 1;
    for (const double coefficient : splitting.chi) {
      x_chi += coefficient * power;
      share -= coefficient * power / exponent;
      power *= x * x;
      exponent += 2;
    }
    return Radial{share / r, (share + x_chi) / (r * r * r)};
  });
}

}  // namespace tessera::mesh_test
