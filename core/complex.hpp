// Complex numbers for host and device, laid out as FFTW's and cuFFT's.
#pragma once

#include "core/math.hpp"

namespace tessera {

struct alignas(8) Complex {
  float re, im;
};

TESSERA_INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
TESSERA_INLINE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
TESSERA_INLINE Complex operator*(float s, Complex a) { return {s * a.re, s * a.im}; }

}  // namespace tessera
