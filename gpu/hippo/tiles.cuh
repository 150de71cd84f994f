// HIPPO's pairs on the GPU. `cpu/hippo/tiles.hpp` documents the members.
#pragma once

#include "domain/hippo/passes.hpp"
#include "domain/hippo/tiles.hpp"
#include "gpu/executor/device.cuh"
#include "gpu/pairs/pairs.cuh"

namespace tessera::gpu {

struct TileLoops {
  /// Sorts a cluster's entries by their number of pairs, most first, so that the lanes of a row finish together.
  static void find_tiles(Device& device, const Pairs& pairs, const ForceInputs& inputs, hippo::Tiles<Device>& tiles);

  template <class Pass>
  static void add_tiles(Device& device, const hippo::TileView& tiles, const Pass& pass, ExactSum* sums);
};

}  // namespace tessera::gpu
