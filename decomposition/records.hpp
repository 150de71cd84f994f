// How migrating items lie in memory: atoms and each kind of tuple, as records of 32-bit words.
#pragma once

#include <cstdint>

#include "core/bonded/tuple_kind.hpp"
#include "core/numeric/math.hpp"

namespace tessera {

using Word = std::int32_t;

/// Kind 0 is the atom; kind k + 1 is that of the kth of the model's `tuples`.
inline constexpr int max_item_kinds = max_tuple_kinds + 1;

/// Items are numbered by kind and then by owned patch. Segment kind * patches + patch holds those of one kind in one
/// patch, and a table of `segments() + 1` offsets gives each segment's first item.
struct RecordLayout {
  std::int32_t patches, kinds;
  std::int32_t width[max_item_kinds];  // in words
  std::int32_t first_item[max_item_kinds + 1];
  std::int64_t first_word[max_item_kinds + 1];

  TESSERA_INLINE int segments() const { return kinds * patches; }
  TESSERA_INLINE int items() const { return first_item[kinds]; }
  TESSERA_INLINE int atoms() const { return first_item[1]; }
  TESSERA_INLINE std::int64_t words() const { return first_word[kinds]; }
  TESSERA_INLINE std::int64_t word(int kind, int item) const {
    return first_word[kind] + std::int64_t{item - first_item[kind]} * width[kind];
  }

  /// The segments up to the last kind that has items.
  int used_segments() const {
    int used = kinds;
    while (used > 1 && first_item[used - 1] == items()) --used;
    return used * patches;
  }

  /// Derives `first_word` from the other members.
  void place_words() {
    first_word[0] = 0;
    for (int kind = 0; kind < kinds; ++kind) first_word[kind + 1] = word(kind, first_item[kind + 1]);
  }
};

}  // namespace tessera
