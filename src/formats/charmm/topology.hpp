// A PSF together with its parameter files.
#pragma once

#include "src/formats/includes.hpp"
#include "src/formats/input.hpp"

namespace tessera::charmm {

System read_topology(const Source& source, const TopologyInput& input);
/// The same, but files are loaded through `includes`, so tests and fuzzers can supply them from memory.
System parse_topology(const Source& source, const TopologyInput& input, Includes includes);

}  // namespace tessera::charmm
