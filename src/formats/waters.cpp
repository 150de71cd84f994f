#include "src/formats/waters.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/bonded/forms/angle.hpp"

namespace tessera {
namespace {

/// The first two atoms that an atom is joined to.
struct Neighbours {
  std::array<int, 2> atoms{-1, -1};
  std::array<double, 2> lengths{};
  std::array<bool, 2> constrained{};
  bool more = false;
  double angle = 0;  // about this atom

  void add(int atom, double length, bool constraint) {
    const int slot = atoms[0] < 0 || atoms[0] == atom ? 0 : 1;
    if (atoms[slot] >= 0 && atoms[slot] != atom) {
      more = true;
      return;
    }
    atoms[slot] = atom;
    lengths[slot] = length;
    constrained[slot] = constraint;
  }
  bool only(int a, int b) const {
    return !more && std::ranges::all_of(atoms, [=](int atom) { return atom < 0 || atom == a || atom == b; });
  }
  double length_to(int atom) const { return atoms[0] == atom ? lengths[0] : atoms[1] == atom ? lengths[1] : 0; }
};

std::vector<Neighbours> neighbours_of_atoms(const System& system) {
  std::vector<bool> is_site(system.atoms.size());
  for (const System::VirtualSite& site : system.sites) is_site[site.atom] = true;
  std::vector<Neighbours> neighbours(system.atoms.size());
  const auto join = [&](const std::array<int, 2>& atoms, double length, bool constraint) {
    const auto [a, b] = atoms;
    if (is_site[a] || is_site[b]) return;
    neighbours[a].add(b, length, constraint);
    neighbours[b].add(a, length, constraint);
  };
  for (const ChemicalBond& bond : system.terms.bonds()) join(bond.atoms, bond.length, false);
  for (const System::Constraint& constraint : system.constraints) join(constraint.atoms, constraint.length, true);
  for (const Angle::Term& angle : system.terms.of<Angle>()) {
    if (!is_site[angle.atoms[0]] && !is_site[angle.atoms[2]]) neighbours[angle.atoms[1]].angle = angle.angle;
  }
  return neighbours;
}

/// `accept` judges an oxygen and its two hydrogens.
void add_waters(System& system, const std::function<bool(const std::array<int, 3>&)>& accept) {
  std::vector<Neighbours> neighbours = neighbours_of_atoms(system);
  for (const System::Water& listed : system.waters) neighbours[listed.atoms[0]].more = true;
  for (int oxygen = 0; oxygen < std::ssize(neighbours); ++oxygen) {
    const Neighbours& around = neighbours[oxygen];
    const auto [first, second] = std::minmax(around.atoms[0], around.atoms[1]);
    if (first < 0 || around.more || system.atoms[oxygen].hydrogen) continue;
    if (!system.atoms[first].hydrogen || !neighbours[first].only(oxygen, second)) continue;
    if (!system.atoms[second].hydrogen || !neighbours[second].only(oxygen, first)) continue;
    const double oh = around.lengths[0];
    const double stated = neighbours[first].length_to(second);
    const double hh = stated > 0 ? stated : 2 * oh * std::sin(around.angle / 2);
    if (std::abs(around.lengths[1] - oh) > 1e-7 || !(hh > 0 && hh < 2 * oh)) continue;
    if (!accept({oxygen, first, second})) continue;
    const bool rigid =
        around.constrained == std::array{true, true} && neighbours[first].constrained == around.constrained;
    system.waters.push_back({{oxygen, first, second}, oh, hh, rigid});
  }
}

}  // namespace

void find_waters(System& system, const std::function<bool(int atom)>& is_oxygen) {
  add_waters(system, [&](const std::array<int, 3>& atoms) { return is_oxygen(atoms[0]); });
}

void find_waters_by_mass(System& system) {
  add_waters(system, [&](const std::array<int, 3>& atoms) {
    double mass = 0;
    for (const int atom : atoms) mass += system.atoms[atom].mass;
    return mass > 17.5 && mass < 24.5;  // isotopes included; hydrogen sulphide has 34
  });
}

}  // namespace tessera
