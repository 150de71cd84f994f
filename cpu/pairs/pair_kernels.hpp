// The inner loops of the pair forces and of their lists, which exist once per instruction set.
//
// Only plain data crosses this interface: an inline function compiled for wider vectors could otherwise be the copy
// that the linker keeps for the whole program.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/nonbonded/pair.hpp"
#include "domain/atoms/force_inputs.hpp"

namespace tessera::cpu {

inline constexpr int cluster_size = 8;
inline constexpr int narrowest_row = 4, widest_row = 16;

/// In cutoffs: where the atoms that fill up a row are put.
inline constexpr float far_away = 1e9F;

/// A slot while its list is at work.
struct alignas(32) StagedAtom {
  Float3 position;  // cutoffs
  float charge;     // scaled
  Float3 force;     // quanta
  float zero;
};

/// One image of a local atom.
struct Slot {
  std::int32_t atom;
  Image image;
  std::uint16_t lj_type;
};

/// Rows hold slot numbers times this, which makes them offsets that x86 instructions can scale by themselves.
inline constexpr int slot_stride = sizeof(StagedAtom) / 8;
inline constexpr int most_slots = (1 << 16) / slot_stride;

/// array[entry / slot_stride], without the division.
template <class T>
TESSERA_INLINE T& at_entry(T* array, std::size_t entry) {
  using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
  return *reinterpret_cast<T*>(reinterpret_cast<Byte*>(array) + entry * (sizeof(T) / slot_stride));
}

/// Bit i of a mask marks a pair with the cluster's ith atom as not counted here, and bit 8 + i marks it as excluded.
inline constexpr int absent_bit = 0, excluded_bit = cluster_size;

/// Up to eight consecutive slots, sorted by falling LJ type, and the shape of their list. The list is a sequence of
/// rows of one slot per vector lane. Masked rows come first, each followed by a row of masks; then come the
/// other rows that hold atoms with LJ; then the rest.
struct Cluster {
  std::uint16_t first_slot;
  std::uint8_t atoms, lj_atoms;
  std::uint16_t masked_rows, lj_rows, plain_rows;
};

/// The clusters of one list, and the slots that they name.
struct PairTask {
  const PairParameters* parameters;
  const LjPair* lj;
  int lj_types;
  const Cluster* clusters;
  int cluster_count;
  const std::uint16_t* rows;
  const Slot* slots;
  StagedAtom* atoms;
};

/// In quanta times cutoffs.
struct PairEnergies {
  double lj, coulomb;
};

/// Coordinates in cutoffs. A row past the end may be read.
struct Columns {
  const float *x, *y, *z;
};

/// One bit for each lane of a row.
using Lanes = std::uint16_t;

/// Rows of atoms to search through, with the corners of the box around each and its lanes that have LJ.
struct Candidates {
  Columns atoms, low, high;
  const Lanes* with_lj;
};

struct SearchTask {
  Float3 cluster[cluster_size];  // a short one repeats an atom
  float radius;                  // cutoffs
  Candidates candidates;
  int first_row, last_row;  // within most_slots atoms
  const Lanes* skipped;     // by row
  Lanes* used;              // by row: the atoms found are added
};

/// Where the numbers of atoms are appended. Up to a row beyond may be overwritten.
struct Found {
  std::uint16_t *with_lj, *plain;
};

struct PairKernels {
  int width;  // lanes in a row

  /// Sets `count` atoms from their slots and clears their forces. May overwrite the rest of a row after them.
  void (*stage)(const ForceInputs& inputs, int patch, float charge_scale, const Slot* slots, int count,
                StagedAtom* atoms);

  /// Adds to the task's forces. Without `with_energies` the result is zero.
  PairEnergies (*add_forces)(const PairTask& task, bool with_energies);

  /// Rounds `count` distinct atoms' forces and adds them to their sums. Not thread-safe.
  void (*hand_over)(const StagedAtom* atoms, const Slot* slots, int count, const Forces& forces);

  /// Appends the atoms within the radius of any of the cluster's, in rising order, and returns the new ends.
  Found (*search)(const SearchTask& task, Found found);

  /// Copies those entries of `count` rows that are within `radius` cutoffs of any of the cluster's atoms, and returns
  /// their number. Up to a row beyond them may be overwritten.
  int (*keep_near)(const StagedAtom* atoms, const Cluster& cluster, float radius, const std::uint16_t* rows, int count,
                   std::uint16_t* kept);
};

/// `Forces::add`, compiled for every processor.
void add_large_force(const Forces& forces, int atom, const Float3& quanta);

namespace baseline {
extern const PairKernels pair_kernels;
}
namespace avx2 {
extern const PairKernels pair_kernels;
}
namespace avx512 {
extern const PairKernels pair_kernels;
}

}  // namespace tessera::cpu
