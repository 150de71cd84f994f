// The pairs that interact at one evaluation.
//
// A HIPPO pair costs as much as fifty classical ones, so the pair lists' buffer and masks are taken out first. What is
// left of a cluster's list is, for each atom on it, a bit for each of the cluster's atoms that it interacts with.
#pragma once

#include <cstdint>

#include "domain/atoms/force_inputs.hpp"

namespace tessera::hippo {

inline constexpr int tile_height = 8;

struct TileEntry {
  static constexpr int most_atoms = 1 << (32 - tile_height);
  std::uint32_t bits;

  TESSERA_INLINE static TileEntry of(int atom, unsigned partners) {
    return {static_cast<std::uint32_t>(atom) << tile_height | partners};
  }
  TESSERA_INLINE int atom() const { return static_cast<int>(bits >> tile_height); }
  TESSERA_INLINE unsigned partners() const { return bits & ((1U << tile_height) - 1); }
};

struct alignas(16) TileCluster {
  std::int32_t atom[tile_height];  // -1 past the last
  std::int64_t first;              // of its entries
  std::int32_t entries;
};

struct TileView {
  TileCluster* cluster;
  TileEntry* entry;
  int clusters;
  const std::int32_t* overflowed;  // set while the lists, and so the tiles, are incomplete; may be null
};

template <class Exec>
class Tiles {
 public:
  TileView reserve(int clusters, std::size_t entries, const std::int32_t* overflowed = nullptr) {
    count_ = clusters;
    overflowed_ = overflowed;
    clusters_.reserve(clusters);
    entries_.reserve(entries);
    return view();
  }
  TileView view() const { return {clusters_.data(), entries_.data(), count_, overflowed_}; }

 private:
  typename Exec::template Array<TileCluster> clusters_;
  typename Exec::template Array<TileEntry> entries_;
  int count_ = 0;
  const std::int32_t* overflowed_ = nullptr;
};

/// Without a cutoff every rank with atoms holds them all, and a pair belongs to its atom of lower global index.
/// An item is one entry.
struct ListEveryPair {
  ForceInputs inputs;
  TileView tiles;

  TESSERA_INLINE void operator()(int item) const {
    const int cluster = item / inputs.atoms, other = item % inputs.atoms, first = cluster * tile_height;
    const int size = lesser(tile_height, inputs.home_atoms - first);
    unsigned partners = 0;
    for (int i = 0; i < size; ++i) {
      const Identity own = inputs.identity[first + i];
      const Species& species = inputs.species[own.species];
      const int offset = inputs.identity[other].id - own.id;
      bool counts = offset > 0;
      for (int k = 0; counts && k < species.exclusions; ++k) {
        counts = inputs.exclusion_offsets[species.first_exclusion + k] != offset;
      }
      partners |= (counts ? 1U : 0U) << i;
    }
    tiles.entry[item] = TileEntry::of(other, partners);
    if (other > 0) return;
    TileCluster& header = tiles.cluster[cluster];
    for (int i = 0; i < tile_height; ++i) header.atom[i] = i < size ? first + i : -1;
    header.first = item;
    header.entries = inputs.atoms;
  }
};

struct MarkUsed {
  std::int32_t* used;

  TESSERA_INLINE void operator()(int atom) const { used[atom] = 1; }
};

}  // namespace tessera::hippo
