#include "tests/domain/sample.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/bonded/forms/angle.hpp"
#include "core/bonded/forms/bond.hpp"
#include "core/bonded/forms/cross_term.hpp"
#include "core/bonded/forms/dihedral.hpp"
#include "core/bonded/forms/improper.hpp"
#include "core/bonded/forms/pair14.hpp"
#include "core/bonded/forms/polynomial_dihedral.hpp"
#include "core/bonded/forms/urey_bradley.hpp"
#include "decomposition/patch_grid.hpp"
#include "tests/domain/reference.hpp"

namespace tessera::test {
namespace {

using core_test::hydrogen_mass;
using core_test::water_hh;
using core_test::water_oh;

Double3 unit(const Double3& v) { return (1 / norm(v)) * v; }

/// The point at `length` from c that makes a tetrahedral angle with b, and the dihedral angle `degrees` with a.
Double3 extend(const Double3& a, const Double3& b, const Double3& c, double length, double degrees) {
  const Double3 along = unit(c - b), normal = unit(cross(b - a, along));
  const double phi = degrees * std::numbers::pi / 180;
  return c + length * (0.35 * along + 0.937 * (std::cos(phi) * cross(normal, along) + std::sin(phi) * normal));
}

void set_lj(System& system, const std::vector<std::array<double, 2>>& sigma_epsilon) {
  system.lj_types = static_cast<int>(sigma_epsilon.size());
  system.lj.clear();
  for (const auto& a : sigma_epsilon) {
    for (const auto& b : sigma_epsilon) {
      const double sigma6 = std::pow((a[0] + b[0]) / 2, 6), depth = 4 * std::sqrt(a[1] * b[1]);
      system.lj.push_back({depth * sigma6, depth * sigma6 * sigma6});
    }
  }
}

const std::vector<std::array<double, 2>> basic_lj = {{0.315, 0.636}, {0, 0}, {0.33, 0.4}, {0.2, 0.07}};

int add_site(Sample& sample, const std::array<int, 3>& parents, const SiteRule& rule, double charge) {
  const auto& x = sample.positions;
  const int site =
      sample.add_atom(site_position(rule, x[parents[0]], x[parents[1]], x[parents[2]]), 0, 0, Sample::no_lj);
  sample.system.atoms[site].charge = charge;
  sample.system.atoms[parents[0]].charge -= charge;
  sample.system.sites.push_back({site, parents, rule});
  return site;
}

/// Adds the terms of each path of up to three bonds that continues `path`, a little away from their minima.
void add_terms_along(Sample& sample, const std::vector<std::array<int, 2>>& bonds, const std::vector<int>& path) {
  System& system = sample.system;
  const auto x = [&](int k) { return sample.positions[path[k]]; };
  if (const int first = path.front(), last = path.back(); first < last) {
    const double distance = norm(sample.positions[first] - sample.positions[last]);
    const double offset = sample.dice.between(-1, 1);
    const bool heavy = !system.atoms[first].hydrogen && !system.atoms[last].hydrogen;
    system.exclusions.push_back({first, last});
    if (path.size() == 2) {
      system.terms.of<Bond>().push_back({{first, last}, 2e5, distance + (heavy ? 0.003 * offset : 0)});
    } else if (path.size() == 3) {
      system.terms.of<Angle>().push_back(
          {{first, path[1], last}, 400, angle_between(x(0), x(1), x(2)) + 0.05 * offset});
      if (heavy) system.terms.of<UreyBradley>().push_back({{first, last}, 1e4, distance + 0.005 * offset});
    } else {
      const std::array atoms{first, path[1], path[2], last};
      const auto [c6, c12] = system.lj[system.atoms[first].lj_type * system.lj_types + system.atoms[last].lj_type];
      system.terms.of<Dihedral>().push_back({atoms, 1.5, offset, 1 + last % 3});
      if (heavy) system.terms.of<PolynomialDihedral>().push_back({atoms, {1, 2, -1, -0.5, 0.3, 0.2}});
      system.terms.of<Pair14>().push_back(
          {{first, last}, 0.8 * system.atoms[first].charge * system.atoms[last].charge, {c6 / 2, c12 / 2}});
    }
  }
  if (path.size() == 4) return;
  for (const auto& [a, b] : bonds) {
    std::vector<int> longer = path;
    longer.push_back(a + b - path.back());
    if ((a == path.back() || b == path.back()) && std::ranges::count(path, longer.back()) == 0) {
      add_terms_along(sample, bonds, longer);
    }
  }
}

}  // namespace

double map_energy(double phi, double psi) { return 3 * std::cos(phi - 0.4) * std::sin(psi) + 2 * std::sin(phi + psi); }

Double3 site_position(const SiteRule& rule, const Double3& first, const Double3& second, const Double3& third) {
  const Double3 r1 = second - first, r2 = third - first, mixed = rule.p[0] * r1 + rule.p[1] * r2;
  return first + (rule.kind == SiteKind::linear ? mixed + rule.p[2] * cross(r1, r2) : rule.p[2] * unit(mixed));
}

Sample::Sample(const Cell& shape, Electrostatics electrostatics) : cell(shape), system(core_test::empty_system()) {
  interactions = {.electrostatics = electrostatics, .cutoff = 0.7, .switch_distance = 0.55};
  set_lj(system, basic_lj);
  constexpr int size = 72;
  const auto angle = [](int i) { return std::numbers::pi * (2.0 * i / size - 1); };
  system.correction_maps.push_back({size, {}});
  for (int k = 0; k < size * size; ++k) {
    system.correction_maps[0].energy.push_back(map_energy(angle(k / size), angle(k % size)));
  }
}

int Sample::add_atom(const Double3& at, double mass, double charge, int lj_type, const char* name) {
  positions.push_back(at);
  velocities.push_back({});
  return core_test::add_atom(system, name, mass, charge, lj_type);
}

int Sample::add_water(const Double3& at, bool with_site) {
  const Double3 axis = dice.direction(), across = water_hh / 2 * unit(cross(axis, dice.direction()));
  const Double3 base = at + std::sqrt(water_oh * water_oh - norm2(across)) * axis;
  const int o = core_test::add_water(system);
  positions.insert(positions.end(), {at, base + across, base - across});
  velocities.resize(positions.size());
  if (with_site) {
    const int site = add_site(*this, {o, o + 1, o + 2}, {SiteKind::linear, {0.13, 0.11, 0.8}}, -0.834);
    for (int k = 0; k < 3; ++k) system.exclusions.push_back({o + k, site});
  }
  return o;
}

int Sample::add_chain(const Double3& centre) {
  constexpr int carbons = 8;
  constexpr std::array<int, carbons> hydrogens{3, 2, 0, 1, 0, 1, 1, 1};
  std::vector<Double3> spine{dice.direction(), dice.direction(), dice.direction()};
  for (int k = 0; k < carbons + 4; ++k) {
    spine.push_back(extend(spine[k], spine[k + 1], spine[k + 2], 0.15, k == 6 ? 75 : dice.between(150, 175)));
  }
  const Double3* backbone = &spine[5];
  const Double3 shift = centre - 0.5 * (backbone[0] + backbone[carbons - 1]);

  const int first = atoms();
  std::vector<std::array<int, 2>> bonds;
  for (int k = 0; k < carbons; ++k) {
    add_atom(backbone[k] + shift, 12.011, (k % 2 == 0 ? 0.2 : -0.2) - 0.1 * hydrogens[k], carbon, "C");
    if (k > 0) bonds.push_back({first + k - 1, first + k});
  }
  for (int k = 0; k < carbons; ++k) {
    for (int h = 1; h <= hydrogens[k]; ++h) {
      const Double3 at = extend(backbone[k - 1], backbone[k + 1], backbone[k], 0.109, 120.0 * h);
      bonds.push_back({first + k, add_atom(at + shift, hydrogen_mass, 0.1, hydrogen, "H")});
    }
  }
  const int end = atoms(), methyl = first + carbons;
  for (int atom = first; atom < end; ++atom) add_terms_along(*this, bonds, {atom});

  const std::array branch{first + 3, first + 2, first + 4, methyl + 5};
  const auto x = [&](int k) { return positions[branch[k]]; };
  system.terms.of<Improper>().push_back({branch, 100, dihedral_angle(x(0), x(1), x(2), x(3)) + 0.1});
  system.terms.of<Dihedral>().push_back({branch, 4, 1, 2, true});
  system.terms.of<CrossTerm>().push_back(
      {{first + 1, first + 2, first + 3, first + 4, first + 2, first + 3, first + 4, first + 5}, 0});
  system.constraints.push_back({{first + 6, first + 7}, norm(backbone[7] - backbone[6])});
  const int site = add_site(*this, {first, methyl, methyl + 1}, {SiteKind::fixed_distance, {0.6, 0.4, 0.04}}, -0.15);
  for (const int atom : {first, first + 1, first + 2, methyl, methyl + 1, methyl + 2, methyl + 3, methyl + 4}) {
    system.exclusions.push_back({atom, site});
  }
  return first;
}

void Sample::fill_with_water(const std::function<bool(const Double3&)>& inside, double spacing) {
  const std::vector<Double3> solute = positions;
  const Double3 steps = (1 / spacing) * heights(cell);
  const PatchGrid lattice{vec_cast<int>(steps)};
  for (int point = 0; point < lattice.count(); ++point) {
    const Double3 at = to_nm(cell, lattice.centre(lattice.coordinates(point))) + dice.in_cube(0.015);
    const auto touches = [&](const Double3& other) { return norm(nearest_image(cell, at - other)) < 0.29; };
    if ((!inside || inside(at)) && std::ranges::none_of(solute, touches)) add_water(at, point % 4 == 0);
  }
}

void Sample::diversify_lj(int types) {
  std::vector<std::array<double, 2>> table = basic_lj;
  for (int atom = 0, next = 0; atom < atoms(); ++atom) {
    int& type = system.atoms[atom].lj_type;
    if (type == no_lj || next++ >= types) continue;
    table.push_back({basic_lj[type][0] * dice.between(0.9, 1.05), basic_lj[type][1] * dice.between(0.5, 1.5)});
    type = static_cast<int>(table.size()) - 1;
  }
  set_lj(system, table);
}

void Sample::add_velocity(const Double3& velocity) {
  for (int atom = 0; atom < atoms(); ++atom) {
    if (system.atoms[atom].mass > 0) velocities[atom] += velocity;
  }
}

Sample solution(const Cell& cell, Electrostatics electrostatics, bool with_fixed_atoms) {
  Sample sample(cell, electrostatics);
  // The chains lie across the cell's corner and its middle, and so across the faces of patches.
  sample.add_chain({});
  sample.add_chain(cell({0.5, 0.5, 0.5}));
  sample.add_atom(cell({0.5, 0, 0}), 23, 1, Sample::oxygen);
  sample.add_atom(cell({0, 0.5, 0.5}), 35.5, -1, Sample::carbon);
  if (with_fixed_atoms) {
    sample.add_atom(cell({0, 0.5, 0}), 0, 0.2, Sample::carbon);
    const int post = sample.add_atom(cell({0.5, 0, 0.5}), 0, -0.5, Sample::carbon);
    const int held = sample.add_atom(sample.positions[post] + Double3{0.06, 0.08, 0}, 4, 0.3, Sample::hydrogen);
    sample.system.constraints.push_back({{post, held}, 0.1});
    sample.system.exclusions.push_back({post, held});
  }
  sample.fill_with_water();
  return sample;
}

}  // namespace tessera::test
