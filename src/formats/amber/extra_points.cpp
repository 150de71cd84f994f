// The extra points of four- and five-site water. A prmtop gives only their bonds to the oxygen.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/bonded/forms/angle.hpp"
#include "core/bonded/forms/bond.hpp"
#include "core/bonded/forms/dihedral.hpp"
#include "core/bonded/forms/pair14.hpp"
#include "core/numeric/units.hpp"
#include "src/formats/amber/topology.hpp"
#include "src/formats/waters.hpp"

namespace tessera::amber {
namespace {

struct Point {
  int atom;
  double distance;  // from the oxygen
};

/// The point lies on the bisector, towards the hydrogens.
SiteRule four_site_rule(const System::Water& water, double distance) {
  const double weight = distance / (2 * std::sqrt(water.oh * water.oh - water.hh * water.hh / 4));
  return {SiteKind::linear, {weight, weight}};
}

/// The points lie away from the hydrogens, at the tetrahedral angle to each other. `side` is 1 or -1.
SiteRule five_site_rule(const System::Water& water, double distance, int side) {
  constexpr double half_angle = 54.735 * units::degree;
  const double height = std::sqrt(water.oh * water.oh - water.hh * water.hh / 4);
  const double weight = -distance * std::cos(half_angle) / (2 * height);
  return {SiteKind::linear, {weight, weight, side * distance * std::sin(half_angle) / (height * water.hh)}};
}

void add_sites(const System::Water& water, const std::vector<Point>& points, System& system) {
  for (const Point& point : points) {
    const bool first = &point == points.data();
    system.sites.push_back({point.atom, water.atoms,
                            points.size() == 1 ? four_site_rule(water, point.distance)
                                               : five_site_rule(water, point.distance, first ? 1 : -1)});
    for (const int atom : water.atoms) system.exclusions.push_back({atom, point.atom});
    if (!first) system.exclusions.push_back({points[0].atom, point.atom});
  }
}

}  // namespace

void read_waters(const Prmtop& file, System& system) {
  const auto is_point = [&](int atom) { return system.atoms[atom].mass == 0; };
  const auto has_point = [&](const auto& term) { return std::ranges::any_of(term.atoms, is_point); };

  std::vector<std::vector<Point>> points_of(system.atoms.size());
  std::vector<bool> bonded(system.atoms.size());
  for (const Bond::Term& bond : system.terms.of<Bond>()) {
    const auto [a, b] = bond.atoms;
    bonded[a] = bonded[b] = true;
    if (is_point(a) != is_point(b)) points_of[is_point(a) ? b : a].push_back({is_point(a) ? a : b, bond.length});
  }
  std::erase_if(system.terms.of<Bond>(), has_point);
  std::erase_if(system.terms.of<Angle>(), has_point);
  std::erase_if(system.terms.of<Dihedral>(), has_point);
  std::erase_if(system.terms.of<Pair14>(), has_point);
  find_waters_by_mass(system);

  for (const System::Water& water : system.waters) {
    if (points_of[water.atoms[0]].size() <= 2) add_sites(water, points_of[water.atoms[0]], system);
  }
  std::vector<int> frames(system.atoms.size());
  for (const System::VirtualSite& site : system.sites) ++frames[site.atom];
  for (int atom = 0; atom < std::ssize(frames); ++atom) {
    if (!is_point(atom) || frames[atom] == 1) continue;
    const std::string_view cause =
        bonded[atom] ? ", and only those of four- and five-site water are supported"
                     : " with no bond to its oxygen, so the file does not say where it lies; write the prmtop with "
                       "tleap, or give the OpenMM System that it was converted from";
    file.sections["MASS"].fail_at(atom, fmt::format("{} is an extra point{}", describe_atom(system, atom), cause));
  }
}

}  // namespace tessera::amber
