// The executor's streams beside the main one, in order of priority.
#pragma once

namespace tessera::streams {

inline constexpr int mesh = 1, halo = 2, bonded = 3, clients = 4;

}  // namespace tessera::streams
