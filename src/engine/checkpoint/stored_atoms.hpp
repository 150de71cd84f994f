// A checkpoint's atoms, in any version of the format.
#pragma once

#include <cstdint>
#include <span>

#include "domain/backend.hpp"
#include "src/formats/output/checkpoint.hpp"

namespace tessera {

std::int64_t count_stored_atoms(const CheckpointReader& checkpoint);
/// Reads the atoms of one copy of the system, whose size is that of `atoms`.
void read_stored_atoms(CheckpointReader& checkpoint, int copy, std::span<AtomState> atoms);

}  // namespace tessera
