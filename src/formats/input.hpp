// Reading a user's files, whatever program wrote them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/system.hpp"

namespace tessera {

struct TopologyInput {
  std::filesystem::path topology;
  std::vector<std::filesystem::path> parameters;    // CHARMM
  std::vector<std::filesystem::path> include_dirs;  // GROMACS
  std::vector<std::string> defines;                 // GROMACS: NAME or NAME=VALUE
};

/// The format is told from the content. These throw InputError, naming the file, the line and the cause.
System read_topology(const TopologyInput& input);
Coordinates read_coordinates(const std::filesystem::path& path);

/// Replaces the velocities by those of a NAMD velocity file, binary or PDB, or of any coordinate file that has some.
void read_velocities(const std::filesystem::path& path, Coordinates& coordinates);
/// Replaces the cell by that of a NAMD .xsc file. This may turn the whole system, so call it after the others.
void read_extended_system(const std::filesystem::path& path, Coordinates& coordinates);

/// Throws InputError if the atom counts or a parameter differ. Notes in `system` where names differ and which
/// parameters are unused, and names the atoms that have no name.
void match_coordinates(System& system, const Coordinates& coordinates, const TopologyInput& input,
                       const std::filesystem::path& coordinates_path);

}  // namespace tessera
