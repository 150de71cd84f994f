// In a GPU's recording, a kernel may start while those before it still run, which hides the latency of its launch.
#pragma once

#include "core/numeric/math.hpp"

namespace tessera {

/// For a kernel that has started in its turn, has awaited the earlier ones, or knows that the next ones do not touch
/// what those write.
TESSERA_INLINE void let_next_kernels_start() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// A kernel that may start early calls this before it writes global memory, reads what the last kernels write, or ends.
/// All kernels before those have ended when it starts.
TESSERA_INLINE void await_earlier_kernels() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  let_next_kernels_start();
}

/// A loop body with this member calls `await_earlier_kernels` itself, after the work that it can do before.
template <class Body>
concept AwaitsEarlierKernels = Body::awaits_earlier_kernels;

}  // namespace tessera
