// Compiled once per instruction set. Whatever it calls must be always inlined or belong to that set's namespace.
#include "cpu/step_kernels.hpp"

#include "cpu/simd/groups.hpp"
#include "cpu/simd/splines.hpp"
#include "cpu/simd/tuples.hpp"

namespace tessera::cpu::TESSERA_INSTRUCTION_SET {

template <class... Kinds>
consteval StepKernels make_step_kernels(KindList<Kinds...> /*kinds*/) {
  return {advance_groups, {tuple_loop<Kinds>()...}, enclose, spread, gather};
}

constinit const StepKernels step_kernels = make_step_kernels(BondedKinds{});

}  // namespace tessera::cpu::TESSERA_INSTRUCTION_SET
