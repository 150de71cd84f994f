// Small systems built by hand.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "core/bonded/forms/angle.hpp"
#include "core/bonded/forms/bond.hpp"
#include "core/model/model.hpp"

namespace tessera::core_test {

inline constexpr double water_oh = 0.09572, water_hh = 0.15139, oxygen_mass = 15.999, hydrogen_mass = 1.008;

/// Type 0 is a water's oxygen and type 1 has no Lennard-Jones interaction.
inline System empty_system() {
  System system;
  system.residues = {{"MOL", "", 1}};
  system.lj_types = 2;
  system.lj = {{2.49e-3, 2.435e-6}, {}, {}, {}};
  return system;
}

/// A name that starts with H makes a hydrogen.
inline int add_atom(System& system, const std::string& name, double mass, double charge = 0, int lj_type = 1) {
  system.atoms.push_back({name, 0, lj_type, mass, charge, name.starts_with('H')});
  return static_cast<int>(system.atoms.size()) - 1;
}

/// Adds a three-site water with its bonds and angle, and returns its oxygen.
inline int add_water(System& system) {
  const int o = add_atom(system, "O", oxygen_mass, -0.834, 0);
  for (const int h : {o + 1, o + 2}) {
    add_atom(system, "H", hydrogen_mass, 0.417);
    system.terms.of<Bond>().push_back({{o, h}, 4e5, water_oh});
    system.exclusions.push_back({o, h});
  }
  system.exclusions.push_back({o + 1, o + 2});
  system.terms.of<Angle>().push_back({{o + 1, o, o + 2}, 800, 1.824});
  system.waters.push_back({{o, o + 1, o + 2}, water_oh, water_hh});
  return o;
}

/// Adds a carbon with bonded hydrogens, and returns it.
inline int add_carbon(System& system, int hydrogens) {
  const int carbon = add_atom(system, "C", 12.011);
  for (int k = 0; k < hydrogens; ++k)
    system.terms.of<Bond>().push_back({{add_atom(system, "H", hydrogen_mass), carbon}, 3e5, 0.109});
  return carbon;
}

template <class Kind>
const TupleSet& tuples(const Model& model) {
  static const TupleSet none{Kind::kind};
  return model.find(Kind::kind) < 0 ? none : model.tuples[model.find(Kind::kind)];
}

template <class Kind>
const std::vector<std::int32_t>& words(const Model& model) {
  return tuples<Kind>(model).words;
}

template <class Kind>
int tuple_count(const Model& model) {
  return static_cast<int>(words<Kind>(model).size()) / (Kind::kind.arity + 1);
}

template <class Kind>
std::span<const ParametersOf<Kind>> parameters(const Model& model) {
  return tuples<Kind>(model).template table<ParametersOf<Kind>>();
}

inline const Species& species_of(const Model& model, int atom) { return model.species[model.species_of_atom[atom]]; }

inline const GroupType& group_type_of(const Model& model, int atom) {
  return model.group_types[species_of(model, atom).group_type];
}

/// Seeded values that are the same with every standard library.
class Dice {
 public:
  double between(double low, double high) { return low + (high - low) * 0x1p-32 * static_cast<double>(engine_()); }
  Double3 in_cube(double half) { return {between(-half, half), between(-half, half), between(-half, half)}; }
  Double3 direction() {
    const Double3 v = in_cube(1);
    return norm(v) > 0.1 && norm(v) < 1 ? (1 / norm(v)) * v : direction();
  }

 private:
  std::mt19937 engine_{2718};
};

}  // namespace tessera::core_test
