// Test patterns in device memory.
#pragma once

#include "comm/probe/pattern.hpp"

namespace tessera::comm {

/// Loads the kernel now. At its first launch, loading would wait for kernels that are waiting for peers.
void load_pattern_kernel();
void launch_pattern_kernel(const Pattern& pattern, Stream stream);

}  // namespace tessera::comm
