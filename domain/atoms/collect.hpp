// Bringing results to the host: sums over all ranks, and per-atom values in global order.
#pragma once

#include <cstring>
#include <limits>
#include <span>
#include <stdexcept>
#include <vector>

#include "domain/atoms/atom_view.hpp"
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

template <class Value>
struct Labelled {
  std::int32_t id;
  Value value;
};

template <class Value, class Read>
struct LabelAtom {
  const Identity* identity;
  Read read;
  int first;
  Labelled<Value>* out;

  TESSERA_INLINE void operator()(int i) const { out[i] = {identity[first + i].id, read(first + i)}; }
};

/// Gathers read(atom) for every atom on the root, a block at a time so that other ranks need little memory.
template <class Exec>
class Gatherer {
 public:
  Gatherer(Exec& exec, const World& world, std::int64_t atoms) : exec_(exec), world_(world), atoms_(atoms) {}

  template <class Read>
  auto operator()(const AtomView& atoms, const Read& read) {
    using Value = decltype(read(0));
    const int block = std::max(1 << 12, (1 << 18) / world_.size());
    std::vector<Value> all(world_.is_root() ? atoms_ : 0);
    std::int64_t received = 0;
    staging_.reserve(sizeof(Labelled<Value>) * std::min(block, atoms.home_atoms));
    auto* staged = reinterpret_cast<Labelled<Value>*>(staging_.data());
    const std::int64_t most = world_.reduce(atoms.home_atoms, Reduction::max);
    for (int first = 0; first < most; first += block) {
      const int count = std::clamp(atoms.home_atoms - first, 0, block);
      exec_.for_each(count, LabelAtom<Value, Read>{atoms.identity, read, first, staged});
      const std::vector<Labelled<Value>> mine = exec_.download(staged, count);
      for (const std::vector<std::byte>& bytes : world_.gather_bytes(std::as_bytes(std::span(mine)))) {
        for (std::size_t at = 0; at < bytes.size(); at += sizeof(Labelled<Value>), ++received) {
          Labelled<Value> entry;
          std::memcpy(&entry, bytes.data() + at, sizeof entry);
          all[entry.id] = entry.value;
        }
      }
    }
    if (received != std::ssize(all)) throw std::logic_error("the ranks do not hold every atom once");
    return all;
  }

 private:
  Exec& exec_;
  const World& world_;
  std::int64_t atoms_;
  typename Exec::template Array<std::byte> staging_;
};

struct ReadState {
  AtomView atoms;

  TESSERA_INLINE AtomState operator()(int atom) const {
    const Fraction position = atoms.particle[atom].position;
    return {unwrapped(position, atoms.anchor[atom]), difference(position, wrapped(atoms.anchor[atom])),
            atoms.velocity[atom].value, difference(position, atoms.listed[atom].position)};
  }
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
