// The steps that turn a prmtop's sections into a System, in the order in which they run.
#pragma once

#include <cstdint>
#include <vector>

#include "core/system/system.hpp"
#include "src/formats/amber/sections.hpp"

namespace tessera::amber {

namespace pointer {
/// Indices into the POINTERS section.
enum Index : std::uint8_t {
  atoms = 0,
  lj_types = 1,
  bonds_with_hydrogen = 2,
  angles_with_hydrogen = 4,
  dihedrals_with_hydrogen = 6,
  locally_enhanced_sampling = 9,
  exclusions = 10,
  residues = 11,
  other_bonds = 12,
  other_angles = 13,
  other_dihedrals = 14,
  bond_types = 15,
  angle_types = 16,
  dihedral_types = 17,
  perturbation = 20,
  box = 27,
  cap = 29,
  required = 30,
};
}  // namespace pointer

struct Prmtop {
  Sections sections;
  std::vector<int> pointers;  // none is negative
  bool chamber;

  std::int64_t count(pointer::Index index) const { return pointers[index]; }
};

/// Fails at anything that affects the energy and is not supported. Notes sections that are skipped.
void refuse_unsupported(const Prmtop& file, System& system);

/// Names, residues, charges, masses and types. Extra points get no mass; hydrogens are marked with the bonds.
void read_atoms(const Prmtop& file, System& system);

/// The table of the sections PREFIX_ACOEF and PREFIX_BCOEF, laid out as `System::lj`.
std::vector<System::LennardJones> read_lj_table(const Prmtop& file, std::string_view prefix);

/// All bonded terms and 1-4 pairs, those of extra points included.
void read_bonded_terms(const Prmtop& file, System& system);

/// Makes extra points virtual sites of their waters, and removes their bonded terms, as Amber does.
void read_waters(const Prmtop& file, System& system);

}  // namespace tessera::amber
