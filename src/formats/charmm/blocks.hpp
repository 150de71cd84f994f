// The topology and parameter blocks of CHARMM files.
#pragma once

#include "src/formats/charmm/parameters.hpp"
#include "src/formats/charmm/statements.hpp"

namespace tessera::charmm {

/// Whether the current statement can be the first of such a block.
bool starts_topology_block(const Statements& statements);
bool starts_parameter_block(const Statements& statements);

/// These read from the next statement to the block's END. They return false if the file ends first.
/// Of a topology only the MASS records matter, since the PSF holds the rest.
bool read_topology_block(Statements& statements, Parameters& parameters);
bool read_parameter_block(Statements& statements, Parameters& parameters, Block block);

}  // namespace tessera::charmm
