// Fourier transforms of a bundle of lines, in place.
//
// A library's result for one line may change with the number and layout of the lines beside it, and so with the number
// of ranks. Here it cannot. The waves come out in digit-reversed order, which is all that a convolution needs.
#pragma once

#include <cstdint>
#include <vector>

#include "core/numeric/complex.hpp"

namespace tessera {

struct LineFft {
  /// Transforms of `radix` points that lie `stride` apart, and then twiddle factors.
  struct Pass {
    int radix, stride;
    int twiddle_step;              // length / (radix * stride)
    std::uint32_t inverse_stride;  // 2^31 / stride, rounded up
  };
  static constexpr int max_passes = 8;

  int length, passes;
  Pass pass[max_passes];
  const Complex* twiddle;  // exp(-2 pi i k / length), in back-end memory
};

/// Leaves `twiddle` unset. Requires a length of at most 4096 with no prime factor above 7.
LineFft plan_line_fft(int length);
std::vector<Complex> make_twiddles(int length);
/// The frequency that each row holds after a forward transform.
std::vector<int> frequencies_of_rows(const LineFft& fft);

/// exp(2 pi i k / Radix) for k in [0, Radix / 2].
template <int Radix>
TESSERA_INLINE Complex root_of_unity(int k) {
  if (k == 0) return {1, 0};
  if constexpr (Radix == 3) return {-0.5F, 0.866025404F};
  if constexpr (Radix == 5) return k == 1 ? Complex{0.309016994F, 0.951056516F} : Complex{-0.809016994F, 0.587785252F};
  if constexpr (Radix == 9) {
    return k == 1   ? Complex{0.766044443F, 0.642787610F}
           : k == 2 ? Complex{0.173648178F, 0.984807753F}
           : k == 3 ? Complex{-0.5F, 0.866025404F}
                    : Complex{-0.939692621F, 0.342020143F};
  }
  return k == 1   ? Complex{0.623489802F, 0.781831482F}
         : k == 2 ? Complex{-0.222520934F, 0.974927912F}
                  : Complex{-0.900968868F, 0.433883739F};
}

/// The forward transform of up to 10 or of 12 points, in their natural order.
template <int Radix, class Value>
TESSERA_INLINE void butterfly(Value (&x)[Radix]) {
  constexpr int half = Radix / 2, twos = Radix & -Radix, rest = Radix / twos;
  if constexpr (twos > 1 && rest > 1) {  // Good and Thomas: coprime factors need no twiddle factors
    Value rows[twos][rest];
    TESSERA_UNROLL
    for (int j = 0; j < rest; ++j) {
      Value column[twos];
      TESSERA_UNROLL
      for (int i = 0; i < twos; ++i) column[i] = x[(i * rest + j * twos) % Radix];
      butterfly(column);
      TESSERA_UNROLL
      for (int i = 0; i < twos; ++i) rows[i][j] = column[i];
    }
    TESSERA_UNROLL
    for (int i = 0; i < twos; ++i) butterfly(rows[i]);
    TESSERA_UNROLL
    for (int k = 0; k < Radix; ++k) x[k] = rows[k % twos][k % rest];
  } else if constexpr (twos > 1) {
    Value even[half], odd[half];
    TESSERA_UNROLL
    for (int k = 0; k < half; ++k) {
      even[k] = x[k] + x[k + half];
      odd[k] = x[k] - x[k + half];
      if (8 * k / Radix % 2 == 1) odd[k] = 0.707106781F * (odd[k] - times_i(odd[k]));
      if (4 * k >= Radix) odd[k] = {odd[k].im, -odd[k].re};
    }
    butterfly(even);
    butterfly(odd);
    TESSERA_UNROLL
    for (int k = 0; k < half; ++k) {
      x[2 * k] = even[k];
      x[2 * k + 1] = odd[k];
    }
  } else if constexpr (Radix > 1) {
    const Value first = x[0];
    Value sum[half], difference[half];
    TESSERA_UNROLL
    for (int j = 0; j < half; ++j) {
      sum[j] = x[j + 1] + x[Radix - 1 - j];
      difference[j] = x[j + 1] - x[Radix - 1 - j];
      x[0] = x[0] + sum[j];
    }
    TESSERA_UNROLL
    for (int k = 1; k <= half; ++k) {
      Value cosines = first, sines{};
      TESSERA_UNROLL
      for (int j = 0; j < half; ++j) {
        const int turn = (j + 1) * k % Radix;
        const Complex root = turn <= half ? root_of_unity<Radix>(turn) : conjugate(root_of_unity<Radix>(Radix - turn));
        cosines = mul_add(root.re, sum[j], cosines);
        sines = j == 0 ? root.im * difference[j] : mul_add(root.im, difference[j], sines);
      }
      x[k] = cosines - times_i(sines);
      x[Radix - k] = cosines + times_i(sines);
    }
  }
}

enum class Direction : std::uint8_t { forward, backward };

/// A backward pass undoes the forward one, up to a factor of the radix. With a stride of 1 all twiddle factors are 1.
template <Direction Way, int Radix, bool Twiddled, class Bundle>
TESSERA_INLINE void run_pass(const Bundle& bundle, const LineFft::Pass pass, const Complex* twiddle) {
  bundle.within(pass.stride * pass.twiddle_step, [&](int i, auto lane) {
    const int stride = Twiddled ? pass.stride : 1;
    const int block = Twiddled ? static_cast<int>(static_cast<std::uint64_t>(i) * pass.inverse_stride >> 31) : i;
    const int inside = i - block * stride, row = block * Radix * stride + inside, turn = inside * pass.twiddle_step;
    decltype(bundle.get(row, lane)) x[Radix];
    TESSERA_UNROLL
    for (int k = 0; k < Radix; ++k) {
      x[k] = bundle.get(row + k * stride, lane);
      if (Way == Direction::backward && Twiddled && k > 0) x[k] = x[k] * conjugate(twiddle[k * turn]);
    }
    butterfly(x);
    TESSERA_UNROLL
    for (int k = 0; k < Radix; ++k) {
      if (Way == Direction::forward && Twiddled && k > 0) x[k] = x[k] * twiddle[k * turn];
      bundle.set(row + k * stride, lane, x[Way == Direction::forward ? k : (Radix - k) % Radix]);
    }
  });
}

/// Unnormalised. Requires an even length.
template <Direction Way, class Bundle>
TESSERA_INLINE void transform(const Bundle& bundle, const LineFft& fft) {
  for (int n = 0; n < fft.passes; ++n) {
    const LineFft::Pass pass = fft.pass[Way == Direction::forward ? n : fft.passes - 1 - n];
    switch (pass.stride == 1 ? -pass.radix : pass.radix) {
      case -2: run_pass<Way, 2, false>(bundle, pass, fft.twiddle); break;
      case -4: run_pass<Way, 4, false>(bundle, pass, fft.twiddle); break;
      case -8: run_pass<Way, 8, false>(bundle, pass, fft.twiddle); break;
      case 3: run_pass<Way, 3, true>(bundle, pass, fft.twiddle); break;
      case 4: run_pass<Way, 4, true>(bundle, pass, fft.twiddle); break;
      case 5: run_pass<Way, 5, true>(bundle, pass, fft.twiddle); break;
      case 7: run_pass<Way, 7, true>(bundle, pass, fft.twiddle); break;
      default: run_pass<Way, 8, true>(bundle, pass, fft.twiddle); break;
    }
  }
}

}  // namespace tessera
