#include "gpu/pairs/pair_kernel.cuh"

namespace tessera::gpu {

PairKernel pair_kernel(const PairParameters& parameters, bool energies) {
  return visit_forms(parameters, [energies]<CoulombForm Coulomb, LjForm Lj>() -> PairKernel {
    return energies ? add_pair_forces<Coulomb, Lj, true> : add_pair_forces<Coulomb, Lj, false>;
  });
}

}  // namespace tessera::gpu
