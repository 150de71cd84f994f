// The executor's streams beside the main one, which is number 0.
#pragma once

namespace tessera::streams {

/// The mesh is a long chain of short kernels, and peers wait for the halo, so both go ahead of the interior pairs.
/// Work on `filler` takes the room that those leave.
inline constexpr int mesh = 1, halo = 2, bonded = 3, clients = 4, filler = 5, count = 6;

/// By priority, from zero. The main stream comes just before `filler`.
constexpr int place_in_line(int stream) { return stream == 0 ? filler - 1 : stream == filler ? filler : stream - 1; }

}  // namespace tessera::streams
