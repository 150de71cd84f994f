// HIPPO's pairs on OpenMP's threads.
#pragma once

#include "cpu/executor/host.hpp"
#include "cpu/pairs/pairs.hpp"
#include "domain/hippo/passes.hpp"
#include "domain/hippo/tiles.hpp"

namespace tessera::cpu {

struct TileLoops {
  /// Keeps the listed pairs that are within the cutoff now, and are not masked.
  static void find_tiles(Host& host, const Pairs& pairs, const ForceInputs& inputs, hippo::Tiles<Host>& tiles);

  /// Adds the effects of all their pairs, and their energies and virial unless `sums` is null.
  template <class Pass>
  static void add_tiles(Host& host, const hippo::TileView& tiles, const Pass& pass, ExactSum* sums);
};

}  // namespace tessera::cpu
