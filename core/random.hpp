// Counter-based random numbers. A draw depends only on the seed, its purpose, the absolute step and an index.
#pragma once

#ifdef __CUDACC__
#define R123_CUDA_DEVICE __host__ __device__
#endif
#define R123_USE_SSE 0
#include <Random123/philox.h>

#include <cstdint>
#include <numbers>

#include "core/vec.hpp"

namespace tessera {

enum class Purpose : std::uint8_t { langevin, initial_velocity, thermostat, barostat };

struct RandomWords {
  std::uint32_t word[4];
};

TESSERA_INLINE RandomWords random_words(std::uint64_t seed, Purpose purpose, std::int64_t step, std::uint32_t index) {
  const philox4x32_ctr_t counter{{index, static_cast<std::uint32_t>(purpose), static_cast<std::uint32_t>(step),
                                  static_cast<std::uint32_t>(step >> 32)}};
  const philox4x32_key_t key{{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)}};
  const philox4x32_ctr_t words = philox4x32_R(10, counter, key);
  return {{words.v[0], words.v[1], words.v[2], words.v[3]}};
}

/// Uniform in (0, 1].
template <class Real>
TESSERA_INLINE Real uniform(std::uint32_t word) {
  return mul_add(static_cast<Real>(word), Real(0x1p-32), Real(0x1p-33));
}

/// Three independent standard normal variates, by Box and Muller's transform.
TESSERA_INLINE Float3 normal3(const RandomWords& random) {
  const auto angle = [](std::uint32_t word) {
    return static_cast<float>(static_cast<std::int32_t>(word)) * (std::numbers::pi_v<float> * 0x1p-31F);
  };
  const float u0 = uniform<float>(random.word[0]), u1 = uniform<float>(random.word[2]);
  const float angle0 = angle(random.word[1]), angle1 = angle(random.word[3]);
#ifdef __CUDA_ARCH__
  const auto radius = [](float u) {
    const float square = greater(-2 * __logf(u), 1e-30F);
    return square * inverse_sqrt(square);
  };
  return {radius(u0) * __cosf(angle0), radius(u0) * __sinf(angle0), radius(u1) * __cosf(angle1)};
#else
  const float radius0 = std::sqrt(-2 * std::log(u0)), radius1 = std::sqrt(-2 * std::log(u1));
  return {radius0 * std::cos(angle0), radius0 * std::sin(angle0), radius1 * std::cos(angle1)};
#endif
}

}  // namespace tessera
