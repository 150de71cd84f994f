#include "src/engine/check/water_box.hpp"

#include <cmath>

namespace tessera {

InMemoryInput make_water_box(int side) {
  constexpr double spacing = 0.3104, jitter = 0.015;  // nm
  constexpr double oh = 0.09572, hh = 0.15139, sigma = 0.315061, epsilon = 0.636386, hydrogen_charge = 0.417;
  const double c6 = 4 * epsilon * std::pow(sigma, 6), height = std::sqrt(oh * oh - hh * hh / 4);

  InMemoryInput box;
  System& system = box.system;
  system.lj_types = 2;
  system.lj = {{c6, c6 * std::pow(sigma, 6)}, {}, {}, {}};
  for (int molecule = 0; molecule < side * side * side; ++molecule) {
    const int oxygen = 3 * molecule;
    system.residues.push_back({.name = "HOH", .number = molecule + 1});
    system.atoms.push_back({"O", molecule, 0, 15.9994, -2 * hydrogen_charge, false});
    for (const char* name : {"H1", "H2"}) system.atoms.push_back({name, molecule, 1, 1.008, hydrogen_charge, true});
    system.waters.push_back({{oxygen, oxygen + 1, oxygen + 2}, oh, hh, true});
    system.exclusions.insert(system.exclusions.end(),
                             {{oxygen, oxygen + 1}, {oxygen, oxygen + 2}, {oxygen + 1, oxygen + 2}});

    // The first planes lie in the faces of the cell, so that molecules soon cross from one rank to another.
    const int column = molecule % side, row = molecule / side % side, layer = molecule / (side * side);
    const auto place = [&](int plane, double phase) { return spacing * plane + jitter * std::sin(phase * molecule); };
    const double x = place(column, 1.3), y = place(row, 2.9), z = place(layer, 4.7);
    const double up = column % 2 == 0 ? height : -height;  // so that the box has no large dipole
    box.coordinates.positions.insert(box.coordinates.positions.end(),
                                     {{x, y, z}, {x, y + hh / 2, z + up}, {x, y - hh / 2, z + up}});
  }
  const double edge = side * spacing;
  box.coordinates.cell = cell_from_lengths({edge, edge, edge}, {90, 90, 90});
  return box;
}

}  // namespace tessera
