// The work of the frame tuples: the moments at the start of an evaluation, and the torques at its end.
//
// A frame belongs to its downstream patch, where its central atom may be a copy. Moments then go back to the owner
// before they go out to all copies.
#pragma once

#include <cstring>

#include "core/hippo/frame.hpp"
#include "domain/hippo/atoms.hpp"

namespace tessera::hippo {

struct Frames {
  Atoms atoms;
  TuplesOf<LocalFrame> tuples;

  TESSERA_INLINE Axes<float> axes(int item, Float3 (&arm)[3]) const {
    const Fraction centre = atoms.particle[tuples.atom(item, 0)].position;
    TESSERA_UNROLL
    for (int k = 0; k < 3; ++k) {
      arm[k] = atoms.matrices->separation(atoms.particle[tuples.atom(item, k + 1)].position, centre);
    }
    return {tuples.parameters(item).shape, arm};
  }
};

struct OrientMoments {
  Frames frames;

  TESSERA_INLINE void operator()(int item) const {
    if (frames.tuples.is_broken(item)) return;
    const int atom = frames.tuples.atom(item, 0);
    const AtomType& type = frames.atoms.type(atom);
    Float3 arm[3];
    const Moments<float> lab = frames.axes(item, arm).to_laboratory(unpacked(type.dipole, type.quadrupole));
    frames.atoms.dipole[atom] = {lab.dipole, lab.row[1].z};
    frames.atoms.quadrupole[atom] = {lab.row[0].x, lab.row[1].y, lab.row[0].y, lab.row[0].z};
  }
};

/// Flags the atoms whose frames are on this rank.
struct MarkFramed {
  TuplesOf<LocalFrame> tuples;
  std::int32_t* framed;

  TESSERA_INLINE void operator()(int item) const {
    if (!tuples.is_broken(item)) framed[tuples.atom(item, 0)] = 1;
  }
};

/// The halo payload that takes a record from the copy that has the frame to the owner.
template <class Record>
struct ReturnMoments {
  struct Value {
    float numbers[sizeof(Record) / sizeof(float)];
    std::int32_t framed;
  };
  Record* records;
  const std::int32_t* framed;

  TESSERA_INLINE Value read(int atom) const {
    Value value{{}, framed[atom]};
    if (value.framed != 0) std::memcpy(value.numbers, records + atom, sizeof(Record));
    return value;
  }
  TESSERA_INLINE void write(int atom, const Value& value) const {
    if (value.framed != 0) std::memcpy(records + atom, value.numbers, sizeof(Record));
  }
};

/// Reads a torque in kJ/mol, and clears its sum.
TESSERA_INLINE Float3 take_torque(const Atoms& atoms, int atom) {
  const Float3 torque = (quanta_per_force / quanta_per_torque) * atoms.torques.read(atom);
  atoms.torques.clear(atom);
  return torque;
}

struct TakeTorque {
  Atoms atoms;
  Float3* totals;

  TESSERA_INLINE void operator()(int atom) const { totals[atom] = take_torque(atoms, atom); }
};

struct ApplyTorque {
  Frames frames;
  const Float3* totals;  // null on a lone rank, whose sums are complete
  bool tallied;

  TESSERA_INLINE void operator()(int item, OwnTally& tally) const {
    if (frames.tuples.is_broken(item)) return;
    const int atom = frames.tuples.atom(item, 0);
    const Float3 torque = totals != nullptr ? totals[atom] : take_torque(frames.atoms, atom);
    Float3 arm[3];
    const Axes<float> axes = frames.axes(item, arm);
    TESSERA_UNROLL
    for (int k = 0; k < 3; ++k) {
      if (!axes.feels_torque(k)) continue;
      const Float3 force = axes.force(k, torque);
      frames.atoms.forces.add(frames.tuples.atom(item, k + 1), quanta_per_force * force);
      frames.atoms.forces.add(atom, -quanta_per_force * force);
      if (tallied) tally.add(first_virial, symmetric_product(arm[k], force));
    }
  }
};

}  // namespace tessera::hippo
