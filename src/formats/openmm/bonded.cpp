// OpenMM's standard bonded forces, whose conventions are those of System.
#include <fmt/format.h>

#include "core/bonded/forms/angle.hpp"
#include "core/bonded/forms/bond.hpp"
#include "core/bonded/forms/cross_term.hpp"
#include "core/bonded/forms/dihedral.hpp"
#include "core/bonded/forms/polynomial_dihedral.hpp"
#include "src/formats/openmm/forces.hpp"

namespace tessera::openmm {
namespace {

// OpenMM's grid starts at zero and its first angle varies fastest.
System::CorrectionMap read_map(const Element& element) {
  const int size = element.integer("size");
  if (size < 2 || size % 2 != 0) element.fail(fmt::format("a CMAP of size {} is not supported; it must be even", size));
  std::vector<double> values;
  element.for_each_child([&](const Element& point) { values.push_back(point.real("e")); });
  if (std::ssize(values) != std::int64_t{size} * size) {
    element.fail(fmt::format("a CMAP of size {} has {} values", size, values.size()));
  }
  System::CorrectionMap map{size, {}};
  for (int phi = 0; phi < size; ++phi) {
    for (int psi = 0; psi < size; ++psi) {
      map.energy.push_back(values[(phi + size / 2) % size + (psi + size / 2) % size * size]);
    }
  }
  return map;
}

}  // namespace

void read_harmonic_bonds(const Element& force, System& system) {
  force.expect(2, {"Bonds"});
  force.child("Bonds").for_each_child([&](const Element& bond) {
    system.terms.of<Bond>().push_back({bond.atoms<2>(system.atoms.size()), bond.real("k"), bond.real("d")});
  });
}

void read_harmonic_angles(const Element& force, System& system) {
  force.expect(2, {"Angles"});
  force.child("Angles").for_each_child([&](const Element& angle) {
    system.terms.of<Angle>().push_back({angle.atoms<3>(system.atoms.size()), angle.real("k"), angle.real("a")});
  });
}

void read_periodic_torsions(const Element& force, System& system) {
  force.expect(2, {"Torsions"});
  force.child("Torsions").for_each_child([&](const Element& torsion) {
    if (torsion.real("k") == 0) return;
    system.terms.of<Dihedral>().push_back({torsion.atoms<4>(system.atoms.size()), torsion.real("k"),
                                           torsion.real("phase"), torsion.integer("periodicity")});
  });
}

void read_rb_torsions(const Element& force, System& system) {
  force.expect(2, {"Torsions"});
  force.child("Torsions").for_each_child([&](const Element& torsion) {
    system.terms.of<PolynomialDihedral>().push_back({torsion.atoms<4>(system.atoms.size()),
                                                     {torsion.real("c0"), torsion.real("c1"), torsion.real("c2"),
                                                      torsion.real("c3"), torsion.real("c4"), torsion.real("c5")}});
  });
}

void read_cmap_torsions(const Element& force, System& system) {
  force.expect(2, {"Maps", "Torsions"});
  const int first_map = static_cast<int>(system.correction_maps.size());
  force.child("Maps").for_each_child([&](const Element& map) { system.correction_maps.push_back(read_map(map)); });
  force.child("Torsions").for_each_child([&](const Element& torsion) {
    const std::array<int, 4> a = torsion.atoms<4>(system.atoms.size(), 'a');
    const std::array<int, 4> b = torsion.atoms<4>(system.atoms.size(), 'b');
    system.terms.of<CrossTerm>().push_back(
        {{a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]},
         first_map + torsion.index("map", system.correction_maps.size() - first_map)});
  });
}

}  // namespace tessera::openmm
