// The lines of PREFIX.csv.
#pragma once

#include <span>
#include <string>

#include "src/engine/simulation.hpp"

namespace tessera {

std::string energy_table_header(const Problem& problem);

/// Numbers have the digits that it takes to tell any two apart.
std::string energy_table_row(const Problem& problem, const Observation& seen);

/// Induced dipoles have a table of their own, with a row for each atom, counted from one. They are in e nm.
inline constexpr const char* dipole_table_extension = "dipoles.csv";
/// Those of step 0 start with the header.
std::string dipole_table_rows(std::int64_t step, std::span<const Double3> dipoles);

}  // namespace tessera
