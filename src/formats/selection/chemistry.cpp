#include "src/formats/selection/chemistry.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include "src/formats/text.hpp"

namespace tessera {
namespace {

using Names = std::initializer_list<std::string_view>;

const Names caps = {"ACE", "NME", "NMA", "NHE", "NH2"};
const Names peptide_backbone = {"N", "CA", "C", "O", "OXT", "OT1", "OT2", "OC1", "OC2", "O1", "O2"};
const Names peptide_backbone_hydrogens = {"H",   "HN",  "H1",  "H2", "H3",  "HT1", "HT2",
                                          "HT3", "HN1", "HN2", "HA", "HA1", "HA2", "HA3"};
const Names nucleic_backbone = {"P", "OP1", "OP2", "O1P", "O2P", "O5'", "C5'", "C4'", "C3'", "O3'"};
const Names water_names = {"HOH", "WAT", "SOL", "TIP3", "TIP4", "TIP5", "SPC", "SPCE", "OPC"};
// CHARMM's phospholipids, sphingolipids, cardiolipins and sterols, then the fragments of Amber's lipids.
const Names lipid_patterns = {"??P[ACEGIS]", "??PI??", "?SM",  "??CL",    "??CL[12]", "CER*", "CHL1", "CHOL",
                              "ERG",         "SITO",   "STIG", "P[ACES]", "PG[RS]",   "PH-",  "OL",   "MY",
                              "LAL",         "ST",     "AR",   "DHA",     "SA",       "SPM",  "CHL"};

bool is_among(std::string_view name, Names names) { return std::ranges::find(names, name) != names.end(); }

/// Old files write a sugar's primes as stars.
std::string primed(std::string name) {
  std::ranges::replace(name, '*', '\'');
  return name;
}

struct Evidence {
  int atoms = 0, peptide_atoms = 0, sugar_atoms = 0;
  double charge = 0;
  bool linked = false, has_water = false;
};

std::vector<Evidence> examine_residues(const System& system) {
  std::vector<Evidence> found(system.residues.size());
  const auto of = [&](int atom) -> Evidence& { return found[system.atoms[atom].residue]; };
  for (const System::Atom& atom : system.atoms) {
    Evidence& residue = found[atom.residue];
    ++residue.atoms;
    residue.charge += atom.charge;
    residue.peptide_atoms += is_among(atom.name, {"N", "CA", "C"}) ? 1 : 0;
    residue.sugar_atoms += is_among(primed(atom.name), {"C1'", "C3'", "C4'", "O4'", "N1"}) ? 1 : 0;
  }
  for (const ChemicalBond& bond : system.terms.bonds()) {
    Evidence &a = of(bond.atoms[0]), &b = of(bond.atoms[1]);
    if (&a != &b) a.linked = b.linked = true;
  }
  for (const System::Water& water : system.waters) of(water.atoms[0]).has_water = true;
  return found;
}

std::uint8_t kind_of(const std::string& name, const Evidence& residue) {
  if (residue.has_water || is_among(name, water_names)) return trait::water;
  if (residue.atoms == 1 && !residue.linked && std::abs(residue.charge) > 0.5) return trait::ion;
  if (residue.peptide_atoms >= 3 || (residue.linked && is_among(name, caps))) return trait::protein;
  if (residue.sugar_atoms >= 5 && residue.linked) return trait::nucleic;
  const auto fits = [&](std::string_view pattern) { return fits_pattern(name, std::string(pattern)); };
  return residue.atoms > 1 && std::ranges::any_of(lipid_patterns, fits) ? trait::lipid : 0;
}

std::uint8_t part_of(std::uint8_t kind, const System::Atom& atom, const System::Residue& residue) {
  if (kind == trait::nucleic) return is_among(primed(atom.name), nucleic_backbone) ? trait::backbone : 0;
  if (kind != trait::protein) return 0;
  if (is_among(atom.name, peptide_backbone)) return trait::backbone;
  return is_among(atom.name, peptide_backbone_hydrogens) || is_among(residue.name, caps) ? 0 : trait::sidechain;
}

}  // namespace

std::vector<std::uint8_t> find_traits(const System& system) {
  std::vector<std::uint8_t> traits, kinds;
  if (!system.residues.empty()) {
    for (const Evidence& residue : examine_residues(system)) {
      kinds.push_back(kind_of(upper_case(system.residues[kinds.size()].name), residue));
    }
  }
  for (const System::Atom& atom : system.atoms) {
    traits.push_back(atom.hydrogen ? trait::hydrogen : 0);
    if (kinds.empty()) continue;
    traits.back() |= kinds[atom.residue] | part_of(kinds[atom.residue], atom, system.residues[atom.residue]);
  }
  for (const System::Water& water : system.waters) {
    for (const int atom : water.atoms) traits[atom] |= trait::water;
  }
  return traits;
}

bool fits_pattern(const std::string& name, const std::string& pattern) {
  return fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE) == 0;
}

}  // namespace tessera
