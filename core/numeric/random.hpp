// Counter-based random numbers. A draw depends only on the seed, its purpose, the absolute step and an index.
#pragma once

#include <cstdint>
#include <numbers>
#include <type_traits>

#include "core/numeric/random_math.hpp"
#include "core/numeric/vec.hpp"

namespace tessera {

enum class Purpose : std::uint8_t { langevin, initial_velocity, thermostat, barostat, exchange };

/// `Word` is a 32-bit word or a vector pack of them, here and below.
template <class Word>
struct RandomWordsOf {
  Word word[4];
};
using RandomWords = RandomWordsOf<std::uint32_t>;

/// Philox4x32-10 (Salmon et al., SC11). It is written out because conda-forge, which serves users without root, does
/// not offer Random123.
template <class Word = std::uint32_t>
TESSERA_INLINE constexpr RandomWordsOf<Word> philox(RandomWordsOf<Word> counter, std::uint32_t key0,
                                                    std::uint32_t key1) {
  for (int round = 0; round < 10; ++round, key0 += 0x9E3779B9U, key1 += 0xBB67AE85U) {
    const WideProduct<Word> a = wide_product(0xCD9E8D57U, counter.word[2]);
    const WideProduct<Word> b = wide_product(0xD2511F53U, counter.word[0]);
    counter = {{a.high ^ counter.word[1] ^ Word(key0), a.low, b.high ^ counter.word[3] ^ Word(key1), b.low}};
  }
  return counter;
}
static_assert(philox({}, 0, 0).word[0] == 0x6627E8D5U && philox({}, 0, 0).word[3] == 0x9B00DBD8U, "Random123's answer");

template <class Word = std::uint32_t>
TESSERA_INLINE RandomWordsOf<Word> random_words(std::uint64_t seed, Purpose purpose, std::int64_t step,
                                                std::type_identity_t<Word> index) {
  const auto word = [](auto value) { return Word(static_cast<std::uint32_t>(value)); };
  const RandomWordsOf<Word> counter{{index, word(purpose), word(step), word(step >> 32)}};
  return philox(counter, static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32));
}

/// Uniform in (0, 1].
template <class Real, class Word>
TESSERA_INLINE Real uniform(Word word) {
  return mul_add(static_cast<Real>(word), Real(0x1p-32), Real(0x1p-33));
}

/// Three independent standard normal variates, by Box and Muller's transform.
template <class Real = float, class Word = std::uint32_t>
TESSERA_INLINE Vec3<Real> normal3(const RandomWordsOf<Word>& random) {
  const auto angle = [](Word word) { return signed_value(word) * Real(std::numbers::pi_v<float> * 0x1p-31F); };
  const auto radius = [](Word word) {
    const Real square = greater(Real(-2.0F) * fast_log(uniform<Real>(word)), Real(1e-30F));
    return square * inverse_sqrt(square);
  };
  const Real radius0 = radius(random.word[0]), angle0 = angle(random.word[1]);
  return {radius0 * fast_cos(angle0), radius0 * fast_sin(angle0),
          radius(random.word[2]) * fast_cos(angle(random.word[3]))};
}

}  // namespace tessera
