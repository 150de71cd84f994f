// Compiled apart from the rest of the back end, which a change to the alchemical kernels then leaves alone.
#include "domain/alchemy/term.hpp"
#include "gpu/executor/device.cuh"

namespace tessera {

template std::unique_ptr<ForceTerm> make_perturbed_term(const TermContext<gpu::Device>&, PerturbedMeshes);

}  // namespace tessera
