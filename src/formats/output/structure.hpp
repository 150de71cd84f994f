// Single structures as PDB, GRO and Amber restart files.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/system/system.hpp"

namespace tessera {

/// Views of a system that may have several copies.
struct Structure {
  std::span<const System::Atom> atoms;        // of one copy
  std::span<const int> molecule_of_atom;      // likewise
  std::span<const System::Residue> residues;  // empty if the topology has none
  std::span<const Double3> positions;         // nm, of all copies
  std::span<const Double3> velocities;        // nm/ps, or empty
  std::optional<Cell> cell;
  double time = 0;  // ps
};

/// The extensions that name a format, with their dots.
std::vector<std::string_view> structure_extensions();
bool names_structure_format(const std::filesystem::path& path);

/// Replaces the file in one step, or throws OutputError and leaves it. Columns never widen: atom and residue numbers
/// wrap, long names are cut, and large values give up decimals.
void write_structure(const std::filesystem::path& path, const Structure& structure);

}  // namespace tessera
