// What the alchemical kernels see of the members and of the other atoms.
#pragma once

#include "core/geometry/nearest_image.hpp"
#include "domain/alchemy/plan.hpp"
#include "domain/atoms/atom_view.hpp"

namespace tessera::alchemy {

/// Pointers are to back-end memory.
struct Members {
  int charged, perturbed, count;  // as in `Plan`
  const PairAtom* atoms;
  const float* roots;         // `dispersion_root` by Lennard-Jones type, and never scaled; null without LJ-PME
  const std::int32_t* owned;  // each one's local number, or -1 if it is another rank's
  const Unwrapped* copies;    // their positions; null on a lone rank, which reads them where they are
  const Particle* particle;
  const Unwrapped* anchor;
  const CellMatrices* matrices;
  Vec3<bool> open;

  TESSERA_INLINE Fraction fraction(int member) const {
    return copies != nullptr ? wrapped(copies[member]) : particle[owned[member]].position;
  }

  TESSERA_INLINE Unwrapped position(int member) const {
    return copies != nullptr ? copies[member] : unwrapped(particle[owned[member]].position, anchor[owned[member]]);
  }

  /// From one to the nearest image of another, in nm.
  TESSERA_NOINLINE Double3 between(int from, int to) const {
    const Cell cell = matrices->cell;
    const Double3 edges = (1 / counts_per_edge) * vec_cast<double>(position(to) - position(from));
    return nearest_image(without_open_images(cell, open), cell(edges));
  }

  /// What REST2 multiplies a member's charge and the root of its Lennard-Jones terms by.
  TESSERA_INLINE float tempering(int member, const Point& at) const { return atoms[member].is_tempered ? at.root : 1; }
};

}  // namespace tessera::alchemy
