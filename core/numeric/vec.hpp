// Vectors and tensors in three dimensions.
#pragma once

#include <cstdint>

#include "core/numeric/math.hpp"

namespace tessera {

template <class T>
struct Vec3 {
  T x, y, z;

  TESSERA_INLINE constexpr T& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  TESSERA_INLINE constexpr const T& operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  bool operator==(const Vec3&) const = default;
};

using Float3 = Vec3<float>;
using Double3 = Vec3<double>;
using Int3 = Vec3<std::int32_t>;
using Long3 = Vec3<std::int64_t>;

template <class To, class From>
TESSERA_INLINE constexpr Vec3<To> vec_cast(const Vec3<From>& v) {
  return {static_cast<To>(v.x), static_cast<To>(v.y), static_cast<To>(v.z)};
}

template <class T>
TESSERA_INLINE constexpr Vec3<T> operator+(const Vec3<T>& a, const Vec3<T>& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

template <class T>
TESSERA_INLINE constexpr Vec3<T> operator-(const Vec3<T>& a, const Vec3<T>& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}

template <class T>
TESSERA_INLINE constexpr Vec3<T> operator-(const Vec3<T>& a) {
  return {-a.x, -a.y, -a.z};
}

template <class T>
TESSERA_INLINE constexpr Vec3<T> operator*(T s, const Vec3<T>& v) {
  return {s * v.x, s * v.y, s * v.z};
}

template <class T>
TESSERA_INLINE constexpr Vec3<T>& operator+=(Vec3<T>& a, const Vec3<T>& b) {
  return a = a + b;
}

template <class T>
TESSERA_INLINE constexpr Vec3<T>& operator-=(Vec3<T>& a, const Vec3<T>& b) {
  return a = a - b;
}

/// s * v + w.
template <class T>
TESSERA_INLINE Vec3<T> mul_add(T s, const Vec3<T>& v, const Vec3<T>& w) {
  return {mul_add(s, v.x, w.x), mul_add(s, v.y, w.y), mul_add(s, v.z, w.z)};
}

template <class T>
TESSERA_INLINE T dot(const Vec3<T>& a, const Vec3<T>& b) {
  return mul_add(a.z, b.z, mul_add(a.y, b.y, a.x * b.x));
}

template <class T>
TESSERA_INLINE Vec3<T> cross(const Vec3<T>& a, const Vec3<T>& b) {
  return {mul_add(a.y, b.z, -(a.z * b.y)), mul_add(a.z, b.x, -(a.x * b.z)), mul_add(a.x, b.y, -(a.y * b.x))};
}

template <class T>
TESSERA_INLINE T norm2(const Vec3<T>& v) {
  return dot(v, v);
}

template <class T>
TESSERA_INLINE T norm(const Vec3<T>& v) {
  return std::sqrt(norm2(v));
}

template <class T>
TESSERA_INLINE constexpr std::int64_t product(const Vec3<T>& v) {
  return std::int64_t{v.x} * v.y * v.z;
}

/// A symmetric 3x3 tensor, stored as xx, yy, zz, xy, xz, yz.
template <class T>
struct Symmetric {
  static constexpr int size = 6;
  T value[size];

  TESSERA_INLINE constexpr T operator()(int row, int column) const {
    return value[row == column ? row : row + column + 2];
  }
  TESSERA_INLINE constexpr T trace() const { return value[0] + value[1] + value[2]; }
};

/// Adds the upper triangle of a (x) b. Sums of r (x) F over a closed set of atoms are symmetric.
template <class T>
TESSERA_INLINE void add_outer(Symmetric<T>& sum, const Vec3<T>& a, const Vec3<T>& b) {
  const T terms[] = {a.x * b.x, a.y * b.y, a.z * b.z, a.x * b.y, a.x * b.z, a.y * b.z};
  TESSERA_UNROLL
  for (int k = 0; k < Symmetric<T>::size; ++k) sum.value[k] += terms[k];
}

}  // namespace tessera
