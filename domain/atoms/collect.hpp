// Bringing results to the host: sums over all ranks, and the values of atoms that a `Gatherer` can read.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "domain/atoms/atom_view.hpp"
#include "domain/atoms/gatherer.hpp"
#include "domain/backend.hpp"

namespace tessera {

template <class Exec>
std::vector<double> total_over_ranks(Exec& exec, const World& world, const ExactSum* sums, int count) {
  std::vector<ExactSum> mine = exec.download(sums, count);
  world.reduce(std::span(reinterpret_cast<std::int64_t*>(mine.data()), mine.size() * ExactSum::digits), Reduction::sum);
  std::vector<double> totals;
  for (const ExactSum& sum : mine) totals.push_back(sum.value());
  return totals;
}

struct ReadState {
  AtomView atoms;

  TESSERA_INLINE AtomState operator()(int atom) const {
    const Fraction position = atoms.particle[atom].position;
    return {unwrapped(position, atoms.anchor[atom]), difference(position, wrapped(atoms.anchor[atom])),
            atoms.velocity[atom].value, difference(position, atoms.listed[atom].position)};
  }
};

struct ReadPosition {
  const Particle* particle;
  const Unwrapped* anchor;

  TESSERA_INLINE Unwrapped operator()(int atom) const { return unwrapped(particle[atom].position, anchor[atom]); }
};

struct ReadVector {
  const Float3* values;

  TESSERA_INLINE Double3 operator()(int atom) const { return vec_cast<double>(values[atom]); }
};

/// Finds the atoms' bounding box. The least coordinates are negated and all are counted from `floor`, so that one
/// maximum over atoms and ranks gives all six.
struct MeasureExtent {
  static constexpr std::int64_t floor = std::numeric_limits<std::int64_t>::min() / 2;
  AtomView atoms;
  std::int64_t* bounds;

  TESSERA_INLINE void operator()(int atom) const {
    const Unwrapped position = unwrapped(atoms.particle[atom].position, atoms.anchor[atom]);
    TESSERA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      atomic_max(bounds + axis, -position[axis] - floor);
      atomic_max(bounds + 3 + axis, position[axis] - floor);
    }
  }
};

}  // namespace tessera
