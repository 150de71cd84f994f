// PREFIX.NAME.csv, a table of the vector that a force term computes for each atom, such as its induced dipole.
#pragma once

#include "src/engine/output/reporter.hpp"

namespace tessera {

/// `name` is that of the term's output, such as "dipoles". Each report has a row for each atom, counted from one.
std::unique_ptr<Reporter> make_vector_table(const std::string& name, std::int64_t interval);

}  // namespace tessera
