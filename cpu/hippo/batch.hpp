// HIPPO's pair formulas over a batch of pairs, which exist once per instruction set. See cpu/pairs/pair_kernels.hpp.
#pragma once

#include <cstdint>

#include "domain/hippo/passes.hpp"

namespace tessera::cpu {

struct alignas(64) PairBatch {
  static constexpr int capacity = 256;  // a multiple of every vector width

  std::int32_t atom[2][capacity];
  // The results, as in hippo::Effect.
  float on[2][2][3][capacity];
  float energy[hippo::part::count][capacity];
  float offset[3][capacity];
  int count = 0;
};

/// Each reads the atoms of up to a vector beyond `count`, which must be valid.
struct HippoKernels {
  void (*direct)(const hippo::DirectPass& pass, PairBatch& batch);
  void (*mutual)(const hippo::MutualPass& pass, PairBatch& batch);
  void (*forces)(const hippo::ForcePass& pass, PairBatch& batch);

  void run(const hippo::DirectPass& pass, PairBatch& batch) const { direct(pass, batch); }
  void run(const hippo::MutualPass& pass, PairBatch& batch) const { mutual(pass, batch); }
  void run(const hippo::ForcePass& pass, PairBatch& batch) const { forces(pass, batch); }
};

namespace baseline {
extern const HippoKernels hippo_kernels;
}
namespace avx2 {
extern const HippoKernels hippo_kernels;
}
namespace avx512 {
extern const HippoKernels hippo_kernels;
}

}  // namespace tessera::cpu
