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

TESSERA_INLINE Complex operator*(Complex a, Complex b) {
  return {mul_add(a.re, b.re, -(a.im * b.im)), mul_add(a.re, b.im, a.im * b.re)};
}

/// s * a + b.
TESSERA_INLINE Complex mul_add(float s, Complex a, Complex b) {
  return {mul_add(s, a.re, b.re), mul_add(s, a.im, b.im)};
}

TESSERA_INLINE Complex conjugate(Complex a) { return {a.re, -a.im}; }
TESSERA_INLINE Complex times_i(Complex a) { return {-a.im, a.re}; }

}  // namespace tessera
