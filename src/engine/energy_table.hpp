// The lines of PREFIX.csv.
#pragma once

#include <string>

#include "src/engine/simulation.hpp"

namespace tessera {

std::string energy_table_header(const Problem& problem);

/// Numbers have the digits that it takes to tell any two apart.
std::string energy_table_row(const Problem& problem, const Observation& seen);

}  // namespace tessera
