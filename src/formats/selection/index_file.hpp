// GROMACS index files: named groups of atoms.
#pragma once

#include <string>
#include <vector>

#include "src/formats/source.hpp"

namespace tessera {

struct IndexGroup {
  std::string name, place;
  std::vector<int> atoms;  // from zero
};

/// Throws InputError for a number that is no atom of a system of this size.
std::vector<IndexGroup> read_index_groups(const Source& source, int atoms);

}  // namespace tessera
