// The executor's streams beside the main one, in order of priority.
#pragma once

namespace tessera::streams {

/// The mesh is a long chain of short kernels, and peers wait for the halo, so both go ahead of the interior pairs.
inline constexpr int mesh = 1, halo = 2, bonded = 3, clients = 4;

}  // namespace tessera::streams
