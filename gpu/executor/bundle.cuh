// Lines of complex numbers that a block works on in shared memory. `cpu/executor/bundle.hpp` documents the members.
#pragma once

#include <cstddef>

#include "core/numeric/batch.hpp"
#include "core/numeric/complex.hpp"

namespace tessera::gpu {

inline constexpr int bundle_threads = 256;

struct BundleShape {
  int log_width, lines, per_group;
  std::size_t bytes;
};

/// Half a warp wide, or narrower if the lines would not fit the `shared_bytes` of a block.
inline BundleShape bundle_shape(int lines, int length, std::size_t shared_bytes) {
  constexpr std::size_t worthwhile = 64 * 1024;  // larger bundles leave a multiprocessor too few blocks
  const auto bytes = [&](int log_width) { return sizeof(Complex) * length * ((1 << log_width) + 1); };
  int log_width = 4;
  while (log_width > 0 && bytes(log_width) > lesser(worthwhile, shared_bytes)) --log_width;
  return {log_width, lines, divide_up(lines, 1 << log_width), bytes(log_width)};
}

struct Bundle {
  int group, first, lines;
  Complex* rows;  // each padded by one, so that going along a line meets every bank
  int log_width, thread;

  TESSERA_INLINE Complex get(int row, int lane) const { return rows[row * ((1 << log_width) + 1) + lane]; }
  TESSERA_INLINE void set(int row, int lane, Complex value) const { rows[row * ((1 << log_width) + 1) + lane] = value; }

  template <class Body>
  TESSERA_INLINE void across(int count, Body body) const {
    if (const int lane = thread & ((1 << log_width) - 1); lane < lines) {
      const int step = bundle_threads >> log_width;
      int i = thread >> log_width;
      for (; i + 3 * step < count; i += 4 * step) {  // keeps four loads in flight
        TESSERA_UNROLL
        for (int k = 0; k < 4; ++k) body(i + k * step, lane);
      }
      for (; i < count; i += step) body(i, lane);
    }
    barrier();
  }

  template <class Body>
  TESSERA_INLINE void along(int count, Body body) const {
    constexpr int per_line = 16;
    if (const int lane = thread / per_line; lane < lines) {
      for (int i = thread % per_line; i < count; i += batch_size * per_line) body(Batch<per_line>{i, count}, lane);
    }
    barrier();
  }

  template <class Body>
  TESSERA_INLINE void within(int count, Body body) const {
    if (const int lane = thread & ((1 << log_width) - 1); lane < lines) {
      for (int i = thread >> log_width; i < count; i += bundle_threads >> log_width) body(i, lane);
    }
    barrier();
  }

 private:
  TESSERA_INLINE static void barrier() {
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
  }
};

template <class Body>
__global__ void __launch_bounds__(bundle_threads, 4) each_bundle(BundleShape shape, const __grid_constant__ Body body) {
  extern __shared__ Complex bundle_rows[];
  const int block = blockIdx.x, first = block % shape.per_group << shape.log_width;
  body(Bundle{block / shape.per_group, first, lesser(1 << shape.log_width, shape.lines - first), bundle_rows,
              shape.log_width, static_cast<int>(threadIdx.x)});
}

}  // namespace tessera::gpu
