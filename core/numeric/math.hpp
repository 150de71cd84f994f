// Scalar arithmetic that formulas share between host and device.
//
// The build forbids implicit fusion of multiplies and adds, so a formula gives the same bits wherever it is inlined.
// Vector packs overload these functions in their own namespace.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>

#ifdef __CUDACC__
#define TESSERA_HD __host__ __device__
#define TESSERA_INLINE __host__ __device__ __forceinline__
#define TESSERA_NOINLINE __host__ __device__ __noinline__
#else
#define TESSERA_HD
#define TESSERA_INLINE __attribute__((always_inline)) inline
#define TESSERA_NOINLINE __attribute__((noinline))
#endif

#ifdef __CUDA_ARCH__
#define TESSERA_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define TESSERA_UNROLL
#else
#define TESSERA_UNROLL _Pragma("GCC unroll 16")
#endif

namespace tessera {

/// a * b + c, fused on the device.
template <std::floating_point Real>
TESSERA_INLINE Real mul_add(Real a, Real b, Real c) {
#ifdef __CUDA_ARCH__
  return fma(a, b, c);
#else
  return a * b + c;
#endif
}

/// 1 / sqrt(x), within 2 ulp.
TESSERA_INLINE float inverse_sqrt(float x) {
#ifdef __CUDA_ARCH__
  float y;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
  return y;
#else
  return 1.0F / std::sqrt(x);
#endif
}

/// For normal numbers. The GPU library's branches for the others would keep calls from overlapping.
TESSERA_INLINE double inverse_sqrt(double x) {
#ifdef __CUDA_ARCH__
  double y;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
  const double error = fma(-(x * y), y, 1.0);
  return fma(fma(0.375, error, 0.5), error * y, y);
#else
  return 1.0 / std::sqrt(x);
#endif
}

/// sqrt(x), within 2 ulp.
TESSERA_INLINE float fast_sqrt(float x) {
#ifdef __CUDA_ARCH__
  float y;
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
  return y;
#else
  return std::sqrt(x);
#endif
}

template <class T>
concept Scalar = std::floating_point<T> || std::integral<T>;

template <Scalar T>
TESSERA_INLINE T lesser(T a, T b) {
#ifdef __CUDA_ARCH__
  return ::min(a, b);
#else
  return a < b ? a : b;
#endif
}

template <Scalar T>
TESSERA_INLINE T greater(T a, T b) {
#ifdef __CUDA_ARCH__
  return ::max(a, b);
#else
  return a > b ? a : b;
#endif
}

template <Scalar T>
TESSERA_INLINE T select(bool condition, T if_true, T if_false) {
  return condition ? if_true : if_false;
}

/// min(x, 1) for x >= 0. Free on the device, where it is a modifier of the instruction that made x.
template <std::floating_point Real>
TESSERA_INLINE Real saturate(Real x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<Real, float>) return __saturatef(x);
#endif
  return lesser(x, Real(1));
}

/// The nearest value from 0 to 1, and as free. `Real` may be a vector pack.
template <class Real>
TESSERA_INLINE Real clamp_to_unit(Real x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<Real, float>) return __saturatef(x);
#endif
  return lesser(greater(x, Real(0.0F)), Real(1.0F));
}

/// The nearest integer, ties to even. Requires |x| < 2^31.
TESSERA_INLINE std::int32_t round_to_int(float x) {
#ifdef __CUDA_ARCH__
  return __float2int_rn(x);
#else
  return static_cast<std::int32_t>(__builtin_lrintf(x));
#endif
}

/// The nearest integer, ties to even. Requires |x| < 2^63.
template <std::floating_point Real>
TESSERA_INLINE std::int64_t round_to_long(Real x) {
  return std::llrint(x);
}

template <std::integral T>
TESSERA_INLINE constexpr T divide_up(T a, T b) {
  return (a + b - 1) / b;
}

}  // namespace tessera
