#include "gpu/hippo/term.hpp"

namespace tessera::gpu {

std::any hippo_term_factory() { return {}; }

}  // namespace tessera::gpu
