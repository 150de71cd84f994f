// Files that tell NAMD about single atoms: a column of a PDB file, and extra bonds.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "src/settings_files/translator.hpp"

namespace tessera::settings_files::namd {

/// The atoms, numbered from one, that have each value other than zero. `column` is X, Y, Z, O or B. Throws InputError.
std::map<double, std::vector<int>> marked_atoms(Translator& file, const Source& pdb, std::string_view column);

/// Such as "index 1-5 9", for ascending numbers.
std::string selection_of(const std::vector<int>& atoms);

/// Sets a restraint for each line. Throws InputError.
void read_extra_bonds(Translator& file, const Source& source);

}  // namespace tessera::settings_files::namd
