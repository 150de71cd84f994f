// HIPPO on the GPU.
#pragma once

#include <any>

namespace tessera::gpu {

/// Its `TermFactory` for this back end; empty in a build without CUDA.
std::any hippo_term_factory();

}  // namespace tessera::gpu
