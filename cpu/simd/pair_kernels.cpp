// Compiled once per instruction set. Whatever it calls must be always inlined or belong to that set's namespace.
#include "cpu/pairs/pair_kernels.hpp"

#include "cpu/simd/cluster_forces.hpp"
#include "cpu/simd/search.hpp"
#include "cpu/simd/staging.hpp"

namespace tessera::cpu::TESSERA_INSTRUCTION_SET {

static_assert(width <= widest_row);

constinit const PairKernels pair_kernels{width, stage, add_forces, hand_over, search, keep_near};

}  // namespace tessera::cpu::TESSERA_INSTRUCTION_SET
