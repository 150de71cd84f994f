// Counter-based random numbers. A draw depends only on the seed, its purpose, the absolute step and an index.
#pragma once

#include <cstdint>
#include <numbers>

#include "core/vec.hpp"

namespace tessera {

enum class Purpose : std::uint8_t { langevin, initial_velocity, thermostat, barostat };

struct RandomWords {
  std::uint32_t word[4];
};

/// Philox4x32-10 (Salmon et al., SC11). It is written out because conda-forge, which serves users without root, does
/// not offer Random123.
TESSERA_INLINE constexpr RandomWords philox(RandomWords counter, std::uint32_t key0, std::uint32_t key1) {
  for (int round = 0; round < 10; ++round, key0 += 0x9E3779B9U, key1 += 0xBB67AE85U) {
    const std::uint64_t a = std::uint64_t{0xCD9E8D57U} * counter.word[2],
                        b = std::uint64_t{0xD2511F53U} * counter.word[0];
    counter = {{static_cast<std::uint32_t>(a >> 32) ^ counter.word[1] ^ key0, static_cast<std::uint32_t>(a),
                static_cast<std::uint32_t>(b >> 32) ^ counter.word[3] ^ key1, static_cast<std::uint32_t>(b)}};
  }
  return counter;
}
static_assert(philox({}, 0, 0).word[0] == 0x6627E8D5U && philox({}, 0, 0).word[3] == 0x9B00DBD8U, "Random123's answer");

TESSERA_INLINE RandomWords random_words(std::uint64_t seed, Purpose purpose, std::int64_t step, std::uint32_t index) {
  const RandomWords counter{{index, static_cast<std::uint32_t>(purpose), static_cast<std::uint32_t>(step),
                             static_cast<std::uint32_t>(step >> 32)}};
  return philox(counter, static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32));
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
