// The convolution of a small mesh in three kernels: its planes, its lines along x there and back, and its planes again.
//
// Latency bounds a small system, so a line of A * B points takes just two passes, and the outer passes work straight on
// global memory. Every transform is a forward one, since that of a conjugated spectrum gives the real points back.
// The stages are host code too, where one thread makes a whole team, so that tests without a GPU cover them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "core/numeric/vec.hpp"
#include "domain/mesh/line_fft.hpp"

namespace tessera::gpu::small_mesh {

inline constexpr int radices[] = {3, 4, 5, 6, 7, 8, 9, 10, 12};
inline constexpr int bundle_width = 16;  // lines along x to a block

struct Axis {
  int length, first, second;  // the radices of the two passes
  const Complex* twiddle;     // exp(-2 pi i k / length)
};

/// With the most even pair of radices, or with a length of zero if there is none. Leaves `twiddle` unset.
inline Axis plan_axis(int length) {
  Axis axis{};
  for (const int first : radices) {
    for (const int second : radices) {
      if (first <= second && first * second == length) axis = {length, first, second, nullptr};
    }
  }
  return axis;
}

/// The spectrum is laid out as the library's, with z fastest and z.length / 2 + 1 waves along it. The last is left
/// zero.
struct Mesh {
  Axis x, y, z;
  std::int32_t* charge;  // cleared as it is read
  float charge_per_quantum;
  const float* factor;  // the influence function
  Complex* spectrum;
  Complex* charge_spectrum;  // written only if not null
  float* potential;

  TESSERA_INLINE int depth() const { return z.length / 2 + 1; }
  TESSERA_INLINE int columns() const { return y.length * depth(); }
  /// Of two real lines along z that are transformed as one. It is odd, to spread the lines over the banks.
  TESSERA_INLINE int pitch() const { return z.length + 1; }
  TESSERA_INLINE int plane_entries() const { return y.length / 2 * pitch(); }
};

enum class Fastest : std::uint8_t { lane, item };

/// Calls work(x, item, lane), where x is room for `radix` points, for every item of every line. Ends in a barrier.
template <Fastest Order, class Team, class Work>
TESSERA_INLINE void run_pass(const Team& team, int radix, int items, int lanes, Work work) {
  const int inner = Order == Fastest::lane ? lanes : items;
  const float per_inner = team.reciprocal(inner);
  const auto with = [&](auto constant) {

#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int i = team.thread(); i < items * lanes; i += team.threads()) {
      const auto slow = static_cast<int>((static_cast<float>(i) + 0.5F) * per_inner);
      const int fast = i - slow * inner;
      Complex x[decltype(constant)::value];
      work(x, Order == Fastest::lane ? slow : fast, Order == Fastest::lane ? fast : slow);
    }
  };
  switch (radix) {
    case 3: with(std::integral_constant<int, 3>{}); break;
    case 4: with(std::integral_constant<int, 4>{}); break;
    case 5: with(std::integral_constant<int, 5>{}); break;
    case 6: with(std::integral_constant<int, 6>{}); break;
    case 7: with(std::integral_constant<int, 7>{}); break;
    case 8: with(std::integral_constant<int, 8>{}); break;
    case 9: with(std::integral_constant<int, 9>{}); break;
    case 10: with(std::integral_constant<int, 10>{}); break;
    default: with(std::integral_constant<int, 12>{}); break;
  }
  team.barrier();
}

/// In both passes, an item takes every `items`-th point of the line.
template <int Radix, class Read>
TESSERA_INLINE void load(Complex (&x)[Radix], int item, int items, Read read) {
  TESSERA_UNROLL
  for (int k = 0; k < Radix; ++k) x[k] = read(k * items + item);
}

template <int Radix, class Write>
TESSERA_INLINE void first_pass(Complex (&x)[Radix], int item, const Complex* twiddle, Write write) {
  butterfly(x);
  TESSERA_UNROLL
  for (int k = 0; k < Radix; ++k) write(item * Radix + k, k == 0 ? x[0] : x[k] * twiddle[k * item]);
}

/// Gives the waves in their natural order.
template <int Radix, class Write>
TESSERA_INLINE void second_pass(Complex (&x)[Radix], int item, int items, Write write) {
  butterfly(x);
  TESSERA_UNROLL
  for (int k = 0; k < Radix; ++k) write(k * items + item, x[k]);
}

/// Transforms `lanes` lines from read(lane, point) to write(lane, wave, value), by way of at(lane, point).
template <Fastest Order, class Team, class Read, class At, class Write>
TESSERA_INLINE void transform_lines(const Team& team, const Axis& axis, const Complex* twiddle, int lanes, Read read,
                                    At at, Write write) {
  run_pass<Order>(team, axis.first, axis.second, lanes, [&](auto& x, int item, int lane) {
    load(x, item, axis.second, [&](int point) { return read(lane, point); });
    first_pass(x, item, twiddle, [&](int point, Complex value) { at(lane, point) = value; });
  });
  run_pass<Order>(team, axis.second, axis.first, lanes, [&](auto& x, int item, int lane) {
    load(x, item, axis.first, [&](int point) { return at(lane, point); });
    second_pass(x, item, axis.first, [&](int wave, Complex value) { write(lane, wave, value); });
  });
}

template <class Team>
TESSERA_INLINE void copy_twiddles(const Team& team, const Axis& axis, Complex* target) {
  for (int k = team.thread(); k < axis.length; k += team.threads()) target[k] = axis.twiddle[k];
}

/// A team's shared memory for a plane.
struct Plane {
  Complex *y_twiddle, *z_twiddle, *scratch, *between;

  static int entries(const Mesh& mesh) { return mesh.y.length + mesh.z.length + 2 * mesh.plane_entries(); }
  /// The most items in a pass.
  static int threads(const Mesh& mesh) {
    return std::max(mesh.y.length / 2 * mesh.z.second, mesh.z.length / 2 * mesh.y.second);
  }

  template <class Team>
  TESSERA_INLINE Plane(const Team& team, const Mesh& mesh, Complex* shared)
      : y_twiddle(shared),
        z_twiddle(y_twiddle + mesh.y.length),
        scratch(z_twiddle + mesh.z.length),
        between(scratch + mesh.plane_entries()) {
    copy_twiddles(team, mesh.y, y_twiddle);
    copy_twiddles(team, mesh.z, z_twiddle);
    team.barrier();
  }
};

struct FromCharges {
  template <class Team>
  TESSERA_INLINE static void run(const Team& team, const Mesh& mesh, int x, Complex* shared) {
    const Plane plane(team, mesh, shared);
    const int length = mesh.z.length, half = length / 2, pitch = mesh.pitch(), depth = mesh.depth();
    std::int32_t* const charge = mesh.charge + x * mesh.y.length * length;
    Complex* const spectrum = mesh.spectrum + x * mesh.columns();
    team.await_input();
    transform_lines<Fastest::item>(
        team, mesh.z, plane.z_twiddle, mesh.y.length / 2,
        [&](int pair, int z) {
          const std::int32_t* const even = charge + 2 * pair * length + z;
          return Complex{static_cast<float>(even[0]), static_cast<float>(even[length])};
        },
        [&](int pair, int z) -> Complex& { return plane.scratch[pair * pitch + z]; },
        [&](int pair, int z, Complex value) { plane.between[pair * pitch + z] = value; });
    transform_lines<Fastest::lane>(
        team, mesh.y, plane.y_twiddle, half,
        [&](int z, int y) {  // separates the two real lines by symmetry, and doubles them
          const Complex* const line = plane.between + (y >> 1) * pitch;
          const Complex wave = line[z], opposite = conjugate(line[z == 0 ? 0 : length - z]);
          return (y & 1) == 0 ? wave + opposite : times_i(opposite - wave);
        },
        [&](int z, int y) -> Complex& { return plane.scratch[y * half + z]; },
        [&](int z, int y, Complex value) { spectrum[y * depth + z] = 0.5F * mesh.charge_per_quantum * value; });
    auto* const fours = reinterpret_cast<Four*>(charge);
    for (int i = team.thread(); 4 * i < mesh.y.length * length; i += team.threads()) fours[i] = {};
  }

  struct alignas(16) Four {
    std::int32_t value[4];
  };
};

/// The second pass of the way there leaves a thread with the points for the first pass of the way back.
struct ThereAndBack {
  static int entries(const Mesh& mesh) { return mesh.x.length * (1 + 3 * bundle_width); }
  static int threads(const Mesh& mesh) { return bundle_width * mesh.x.second; }

  template <class Team>
  TESSERA_INLINE static void run(const Team& team, const Mesh& mesh, int bundle, Complex* shared) {
    const Axis axis = mesh.x;
    const int columns = mesh.columns(), first = bundle * bundle_width, lanes = lesser(bundle_width, columns - first);
    Complex *const twiddle = shared, *const there = twiddle + axis.length;
    Complex* const back = there + axis.length * bundle_width;
    auto* const factor = reinterpret_cast<float*>(back + axis.length * bundle_width);
    const auto in_shared = [](int lane, int x) { return x * bundle_width + lane; };
    const auto in_global = [&](int lane, int x) { return x * columns + first + lane; };
    copy_twiddles(team, axis, twiddle);
    for (int i = team.thread(); i < axis.length * bundle_width; i += team.threads()) {
      team.copy_later(factor + i, mesh.factor + in_global(lesser(i % bundle_width, lanes - 1), i / bundle_width));
    }
    team.barrier();
    team.await_input();
    run_pass<Fastest::lane>(team, axis.first, axis.second, lanes, [&](auto& x, int item, int lane) {
      load(x, item, axis.second, [&](int point) { return mesh.spectrum[in_global(lane, point)]; });
      first_pass(x, item, twiddle, [&](int point, Complex value) { there[in_shared(lane, point)] = value; });
    });
    run_pass<Fastest::lane>(team, axis.second, axis.first, lanes, [&](auto& x, int item, int lane) {
      load(x, item, axis.first, [&](int point) { return there[in_shared(lane, point)]; });
      int k = 0;
      second_pass(x, item, axis.first, [&](int wave, Complex value) {
        if (mesh.charge_spectrum != nullptr) mesh.charge_spectrum[in_global(lane, wave)] = value;
        x[k++] = factor[in_shared(lane, wave)] * conjugate(value);
      });
      first_pass(x, item, twiddle, [&](int point, Complex value) { back[in_shared(lane, point)] = value; });
    });
    run_pass<Fastest::lane>(team, axis.first, axis.second, lanes, [&](auto& x, int item, int lane) {
      load(x, item, axis.second, [&](int point) { return back[in_shared(lane, point)]; });
      second_pass(x, item, axis.second,
                  [&](int point, Complex value) { mesh.spectrum[in_global(lane, point)] = value; });
    });
  }
};

struct ToPotential {
  template <class Team>
  TESSERA_INLINE static void run(const Team& team, const Mesh& mesh, int x, Complex* shared) {
    const Plane plane(team, mesh, shared);
    const int length = mesh.z.length, half = length / 2, pitch = mesh.pitch(), depth = mesh.depth();
    const Complex* const spectrum = mesh.spectrum + x * mesh.columns();
    float* const potential = mesh.potential + x * mesh.y.length * length;
    team.await_input();
    transform_lines<Fastest::lane>(
        team, mesh.y, plane.y_twiddle, half, [&](int z, int y) { return spectrum[y * depth + z]; },
        [&](int z, int y) -> Complex& { return plane.scratch[y * half + z]; },
        [&](int z, int y, Complex value) { plane.between[y * half + z] = value; });
    transform_lines<Fastest::item>(
        team, mesh.z, plane.z_twiddle, mesh.y.length / 2,
        [&](int pair, int z) {  // the upper waves are the conjugates of the lower ones
          const Complex* const wave = plane.between + pair * length + (z < half ? z : z == half ? 0 : length - z);
          const Complex even = wave[0], odd = wave[half];
          const float sign = z < half ? 1 : -1;
          return z == half ? Complex{} : Complex{mul_add(-sign, odd.im, even.re), mul_add(sign, even.im, odd.re)};
        },
        [&](int pair, int z) -> Complex& { return plane.scratch[pair * pitch + z]; },
        [&](int pair, int z, Complex value) {
          potential[2 * pair * length + z] = value.re;
          potential[(2 * pair + 1) * length + z] = value.im;
        });
  }
};

}  // namespace tessera::gpu::small_mesh
