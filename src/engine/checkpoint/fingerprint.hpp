// Short digests of the input, by which a checkpoint recognises its own run.
#pragma once

#include <cstdint>

#include "core/system/system.hpp"

namespace tessera {

/// A digest of all that affects the forces or the motion; names and file formats do not count. Numbers count in single
/// precision, so that another machine's mathematical library gives the same digest.
std::uint64_t fingerprint(const System& system);

/// A digest of the positions, the velocities and the cell.
std::uint64_t fingerprint(const Coordinates& coordinates);

/// The key of a run's random numbers, from the user's seed and the fingerprint of the starting coordinates.
std::uint64_t noise_key(std::uint64_t seed, std::uint64_t coordinates);

}  // namespace tessera
