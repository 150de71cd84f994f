// GROMACS index files: named groups of atoms.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/formats/source.hpp"

namespace tessera {

struct IndexGroup {
  std::string name, place;
  std::vector<int> atoms;  // from zero
};

/// Throws InputError for a number that is no atom of a system of this size.
std::vector<IndexGroup> read_index_groups(const Source& source, int atoms);

/// The selection for one of the groups that GROMACS makes by default, such as Protein-H or Water_and_ions.
std::optional<std::string_view> default_group_selection(std::string_view name);

}  // namespace tessera
