// Seeded systems with their coordinates and settings.
#pragma once

#include <functional>
#include <vector>

#include "core/model/model.hpp"
#include "tests/core/systems.hpp"

namespace tessera::test {

constexpr Cell box(double x, double y, double z) { return {x, 0, y, 0, 0, z}; }

inline constexpr Cell small_box = box(2.3, 1.7, 1.8), skewed_box{2.6, 0.9, 2.0, -0.8, 0.6, 1.9};

/// What the chains' correction map tabulates, in kJ/mol.
double map_energy(double phi, double psi);

/// For linear and fixed-distance sites.
Double3 site_position(const SiteRule& rule, const Double3& first, const Double3& second, const Double3& third);

/// Molecules are whole. The `add` members return the first new atom.
struct Sample {
  static constexpr int oxygen = 0, no_lj = 1, carbon = 2, hydrogen = 3;  // Lennard-Jones types

  explicit Sample(const Cell& shape, Electrostatics electrostatics = Electrostatics::reaction_field);

  int add_atom(const Double3& at, double mass, double charge, int lj_type, const char* name = "X");
  int add_water(const Double3& at, bool with_site = false);
  /// Eight carbons with tuples of every kind, stars of each size, a general constraint group and a site.
  int add_chain(const Double3& centre);
  /// Waters on a lattice, clear of what is there already. Every fourth has a site.
  void fill_with_water(const std::function<bool(const Double3&)>& inside = {}, double spacing = 0.33);
  /// Gives each atom with Lennard-Jones interactions one of `types` slightly different types.
  void diversify_lj(int types);
  void add_velocity(const Double3& velocity);
  int atoms() const { return static_cast<int>(positions.size()); }

  Cell cell;
  System system;
  std::vector<Double3> positions, velocities;
  Interactions interactions;
  Integration integration{.dt = 0.001, .friction = 0, .temperature = {}, .seed = 11};
  double list_buffer = 0.12;  // nm
  int rebuild_interval = 5;
  double outer_buffer = 0;  // nm; with it, atoms migrate at every fifth rebuild
  bool distributed_mesh = false;
  int copies = 1;  // side by side along x, in a cell that holds them all
  core_test::Dice dice;
};

/// Chains, two ions and water; optionally a fixed atom, alone, and another that holds a constraint.
Sample solution(const Cell& cell, Electrostatics electrostatics, bool with_fixed_atoms = true);

}  // namespace tessera::test
