// What masses and connectivity tell about atoms that have no elements or names.
#include <algorithm>
#include <limits>

#include "core/bonded/forms/angle.hpp"
#include "core/bonded/forms/bond.hpp"
#include "core/bonded/forms/urey_bradley.hpp"
#include "src/formats/openmm/forces.hpp"
#include "src/formats/waters.hpp"

namespace tessera::openmm {
namespace {

/// The nearest of the atoms that bonds or constraints join an atom to, and the distances to it and to the next.
struct Links {
  int nearest = -1;
  double shortest = std::numeric_limits<double>::infinity(), next = shortest;

  void add(int atom, double length) {
    if (atom != nearest) next = std::min(next, std::max(shortest, length));
    if (length < shortest) {
      nearest = atom;
      shortest = length;
    }
  }
};

/// Repartitioning can leave a methyl carbon lighter than its hydrogens, but only a hydrogen has just one short link.
/// Its others stand for angles.
void mark_hydrogens(System& system) {
  std::vector<Links> links(system.atoms.size());
  const auto link = [&](const auto& term) {
    const auto [a, b] = term.atoms;
    if (system.atoms[a].mass == 0 || system.atoms[b].mass == 0) return;
    links[a].add(b, term.length);
    links[b].add(a, term.length);
  };
  std::ranges::for_each(system.terms.of<Bond>(), link);
  std::ranges::for_each(system.constraints, link);
  for (std::size_t atom = 0; atom < links.size(); ++atom) {
    const Links& own = links[atom];
    system.atoms[atom].hydrogen = system.atoms[atom].mass < 6.1 && own.shortest < 0.16 && own.next > 1.3 * own.shortest;
  }
}

/// A bond across an angle is a Urey-Bradley term, unless it closes a ring of three heavy atoms.
void separate_urey_bradleys(System& system) {
  const auto key = [](int a, int b) { return std::pair(std::min(a, b), std::max(a, b)); };
  std::vector<std::pair<int, int>> ends;
  for (const Angle::Term& angle : system.terms.of<Angle>()) {
    if (!system.atoms[angle.atoms[1]].hydrogen) ends.push_back(key(angle.atoms[0], angle.atoms[2]));
  }
  std::ranges::sort(ends);
  std::vector<Bond::Term> bonds;
  for (const Bond::Term& bond : system.terms.of<Bond>()) {
    const auto [a, b] = bond.atoms;
    const bool too_long = system.atoms[a].hydrogen || system.atoms[b].hydrogen || bond.length > 0.19;
    (too_long && std::ranges::binary_search(ends, key(a, b)) ? system.terms.of<UreyBradley>() : bonds).push_back(bond);
  }
  system.terms.of<Bond>() = std::move(bonds);
}

/// Each water is a residue, and so is each stretch of other atoms.
void make_residues(System& system) {
  std::vector<int> water_of(system.atoms.size(), -1);
  for (const System::Water& water : system.waters) {
    for (const int atom : water.atoms) water_of[atom] = water.atoms[0];
  }
  for (const System::VirtualSite& site : system.sites) water_of[site.atom] = water_of[site.parents[0]];
  for (std::size_t atom = 0; atom < water_of.size(); ++atom) {
    if (atom == 0 || water_of[atom] != water_of[atom - 1]) {
      system.residues.push_back({water_of[atom] < 0 ? "UNK" : "HOH", "", static_cast<int>(system.residues.size()) + 1});
    }
    system.atoms[atom].residue = system.residues.back().number - 1;
  }
}

}  // namespace

void infer_chemistry(System& system) {
  mark_hydrogens(system);
  separate_urey_bradleys(system);
  find_waters_by_mass(system);
  make_residues(system);
}

}  // namespace tessera::openmm
