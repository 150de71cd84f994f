// Between records of four or two floats in memory and packs that hold one record per lane.
#pragma once

#include <cstddef>
#include <utility>

#include "cpu/simd/pack.hpp"

namespace tessera::cpu::TESSERA_INSTRUCTION_SET {

using Four [[gnu::vector_size(16)]] = float;

/// A pack is a sequence of quarters, of four lanes each.
inline constexpr int quarters = width / 4;

/// Shuffles each quarter alike: 0 to 3 name its lanes in `a`, and 4 to 7 those in `b`.
template <int... Choice>
TESSERA_INLINE Floats shuffle(Floats a, Floats b) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
    constexpr int choice[] = {Choice...};
    return __builtin_shufflevector(a, b, (Lane / 4 * 4 + choice[Lane % 4] % 4 + choice[Lane % 4] / 4 * width)...);
  }
  (std::make_integer_sequence<int, width>());
}

/// The pack whose kth quarter is `quarter(k)`.
template <class Source>
TESSERA_INLINE Floats join(Source quarter) {
#if defined(__AVX512F__)
  const __m512 half = _mm512_insertf32x4(_mm512_castps128_ps512(quarter(0)), quarter(1), 1);
  return _mm512_insertf32x4(_mm512_insertf32x4(half, quarter(2), 2), quarter(3), 3);
#elif defined(__AVX2__) && defined(__FMA__)
  return _mm256_set_m128(quarter(1), quarter(0));
#else
  return quarter(0);
#endif
}

/// Calls `visit(k, quarter)` for each.
template <class Visitor>
TESSERA_INLINE void split(Floats v, Visitor visit) {
#if defined(__AVX512F__)
  visit(0, _mm512_maskz_extractf32x4_ps(15, v, 0));
  visit(1, _mm512_maskz_extractf32x4_ps(15, v, 1));
  visit(2, _mm512_maskz_extractf32x4_ps(15, v, 2));
  visit(3, _mm512_maskz_extractf32x4_ps(15, v, 3));
#elif defined(__AVX2__) && defined(__FMA__)
  visit(0, _mm256_castps256_ps128(v));
  visit(1, _mm256_extractf128_ps(v, 1));
#else
  visit(0, v);
#endif
}

struct FourPacks {
  Pack x, y, z, w;
};

/// Transposes the 4 x 4 matrix in each quarter.
TESSERA_INLINE FourPacks transposed(const FourPacks& m) {
  const Floats a = shuffle<0, 4, 1, 5>(m.x.lanes, m.y.lanes), b = shuffle<0, 4, 1, 5>(m.z.lanes, m.w.lanes);
  const Floats c = shuffle<2, 6, 3, 7>(m.x.lanes, m.y.lanes), d = shuffle<2, 6, 3, 7>(m.z.lanes, m.w.lanes);
  return {shuffle<0, 1, 4, 5>(a, b), shuffle<2, 3, 6, 7>(a, b), shuffle<0, 1, 4, 5>(c, d), shuffle<2, 3, 6, 7>(c, d)};
}

/// Lane l gets the four floats at `address(l)`.
template <class Address>
TESSERA_INLINE FourPacks gather_fours(Address address) {
  const auto records = [&](int first) { return join([&](int k) { return load<Four>(address(4 * k + first)); }); };
  return transposed({records(0), records(1), records(2), records(3)});
}

/// Calls `visit(l, record)` with the four floats of each lane l.
template <class Visitor>
TESSERA_INLINE void scatter_fours(const FourPacks& packs, Visitor visit) {
  const FourPacks records = transposed(packs);
  split(records.x.lanes, [&](int k, Four record) { visit(4 * k, record); });
  split(records.y.lanes, [&](int k, Four record) { visit(4 * k + 1, record); });
  split(records.z.lanes, [&](int k, Four record) { visit(4 * k + 2, record); });
  split(records.w.lanes, [&](int k, Four record) { visit(4 * k + 3, record); });
}

/// Adds the four floats of each lane l to those at `address(l)`, which must differ from the other lanes'.
template <class Address>
TESSERA_INLINE void add_to_fours(const FourPacks& packs, Address address) {
  const FourPacks records = transposed(packs);
  const auto sum = [&](Pack addend, int first) {
    return addend.lanes + join([&](int k) { return load<Four>(address(4 * k + first)); });
  };
  const Floats sums[] = {sum(records.x, 0), sum(records.y, 1), sum(records.z, 2), sum(records.w, 3)};
  TESSERA_UNROLL
  for (int first = 0; first < 4; ++first) {
    split(sums[first], [&](int k, Four record) { store(address(4 * k + first), record); });
  }
}

/// A row of 16-bit numbers in a few registers. Where they address stores, this beats loading each between those: many
/// hosts do not let a load pass a store whose address is still unknown.
class Entries {
 public:
  TESSERA_INLINE explicit Entries(const std::uint16_t* row) {
    TESSERA_UNROLL
    for (std::ptrdiff_t k = 0; k < quarters; ++k) words_[k] = load<std::uint64_t>(row + 4 * k);
  }
  TESSERA_INLINE std::size_t operator[](int lane) const { return words_[lane / 4] >> (lane % 4 * 16) & 0xFFFF; }

 private:
  std::uint64_t words_[quarters];
};

struct TwoPacks {
  Pack first, second;
};

/// Lane l gets the two floats at `address(l)`.
template <class Address>
TESSERA_INLINE TwoPacks gather_twos(Address address) {
  using Twos [[gnu::vector_size(16)]] = double;
  const auto records = [&](int first) {
    return join([&](int k) {
      return Four(Twos{load<double>(address(4 * k + first)), load<double>(address(4 * k + first + 1))});
    });
  };
  const Floats low = records(0), high = records(2);
  return {shuffle<0, 2, 4, 6>(low, high), shuffle<1, 3, 5, 7>(low, high)};
}

/// The sums over the lanes of each of the four packs.
TESSERA_INLINE Four sums_of_lanes(const FourPacks& packs) {
  const FourPacks records = transposed(packs);
  Four sum{};
  split(((records.x + records.y) + (records.z + records.w)).lanes, [&](int /*k*/, Four part) { sum += part; });
  return sum;
}

}  // namespace tessera::cpu::TESSERA_INSTRUCTION_SET
