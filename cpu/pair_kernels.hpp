// The inner loops of the pair forces and of their lists, which exist once per instruction set.
//
// Only plain data crosses this interface: an inline function compiled for wider vectors could otherwise be the copy
// that the linker keeps for the whole program.
#pragma once

#include <cstdint>
#include <vector>

#include "core/pair.hpp"
#include "domain/scene.hpp"

namespace tessera::cpu {

inline constexpr int cluster_size = 8;
inline constexpr int widest_row = 16;

/// In cutoffs: where the atoms that fill up a row are put.
inline constexpr float far_away = 1e9F;

/// A position in cutoffs and a scaled charge, or a force in quanta.
struct alignas(16) Quad {
  float x, y, z, w;
};

/// One image of a local atom.
struct Slot {
  std::int32_t atom;
  Image image;
  std::uint16_t lj_type;
};

/// Bit i of a mask marks a pair with the cluster's ith atom as not counted here, and bit 8 + i marks it as excluded.
inline constexpr int absent_bit = 0, excluded_bit = cluster_size;

/// Up to eight consecutive slots, sorted by falling LJ type, and the shape of their list. The list is a sequence of
/// rows of one slot number per vector lane. Masked rows come first, each followed by a row of masks; then come the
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
  const Quad* atoms;
  Quad* forces;
};

/// In quanta times cutoffs.
struct PairEnergies {
  double lj, coulomb;
};

/// Coordinates in cutoffs. A row of atoms that are far away follows the last.
struct Columns {
  const float *x, *y, *z;
};

struct PairKernels {
  const char* name;
  int width;  // lanes in a row

  /// Adds to the task's forces. Without `with_energies` the result is zero.
  PairEnergies (*add_forces)(const PairTask& task, bool with_energies);

  /// Writes the numbers in [first, last) of the atoms within `radius` of any of a cluster's, rising, and returns how
  /// many there are. `found` has room for one row more than the range.
  int (*search)(const Float3* cluster, int cluster_atoms, float radius, Columns atoms, int first, int last,
                std::uint16_t* found);
};

namespace baseline {
extern const PairKernels pair_kernels;
}
namespace avx2 {
extern const PairKernels pair_kernels;
}
namespace avx512 {
extern const PairKernels pair_kernels;
}

/// Those that this processor can run, the fastest last.
std::vector<const PairKernels*> usable_pair_kernels();

}  // namespace tessera::cpu
