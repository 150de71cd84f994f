// HIPPO's per-atom data as kernels see it. Every pointer is to back-end memory and is borrowed.
#pragma once

#include <cstdint>

#include "core/hippo/parts.hpp"
#include "core/hippo/tables.hpp"
#include "core/hippo/tuples.hpp"
#include "domain/atoms/atom_view.hpp"

namespace tessera::hippo {

/// Fields and torques are summed as forces are, in finer quanta: per e/nm^2, and per kJ/mol.
inline constexpr float quanta_per_field = 0x1p20F, quanta_per_torque = 0x1p18F;

/// Indices into HIPPO's own sums: the parts of the energy, then the virial.
inline constexpr int first_virial = part::count, own_sums = first_virial + Symmetric<float>::size;
using OwnTally = Tally<own_sums>;

/// The symmetric part of a (x) b. That of each term is not the whole, since torques act too.
TESSERA_INLINE Symmetric<float> symmetric_product(const Float3& a, const Float3& b) {
  Symmetric<float> sum{};
  add_outer(sum, 0.5F * a, b);
  add_outer(sum, b, 0.5F * a);
  return sum;
}

/// Owned and halo atoms.
struct Atoms {
  const CellMatrices* matrices;
  const Particle* particle;
  const Identity* identity;
  const AtomType* types;  // by species
  Cloud<float>* cloud;
  Amplitudes<float>* amplitudes;
  // The permanent moments, in the laboratory's axes.
  VectorAnd<float>* dipole;
  QuadrupolePart<float>* quadrupole;
  VectorAnd<float>* induced;  // with the rate of charge transfer
  VectorAnd<float>* orders;   // of the induced dipole, with alpha
  VectorAnd<float>* modes;    // see Extrapolation; with their signs
  std::int64_t count;
  Forces forces, torques, fields;

  TESSERA_INLINE const AtomType& type(int atom) const { return types[identity[atom].species]; }
  TESSERA_INLINE Moments<float> moments(int atom) const { return unpacked(dipole[atom], quadrupole[atom]); }
  TESSERA_INLINE VectorAnd<float>* order(int n) const { return orders + n * count; }
  TESSERA_INLINE VectorAnd<float>* mode(int n) const { return modes + n * count; }
};

struct CopyParameters {
  Atoms atoms;

  TESSERA_INLINE void operator()(int atom) const {
    atoms.cloud[atom] = atoms.type(atom).cloud;
    atoms.amplitudes[atom] = atoms.type(atom).amplitudes;
  }
};

/// A rank's tuples of one kind, over all its patches.
template <class Kind>
class TuplesOf {
 public:
  /// `kind` is that of their items.
  TuplesOf(int kind, const TupleView& view, const TableView& tables)
      : words_(view.tuple(kind, view.layout.first_item[kind])),
        table_(tables.table<typename Kind::Parameters>(kind)),
        count_(view.layout.first_item[kind + 1] - view.layout.first_item[kind]) {}

  const typename Kind::Parameters* table() const { return table_; }
  int count() const { return count_; }
  TESSERA_INLINE bool is_broken(int item) const { return word(item, Kind::arity) == TupleView::broken; }
  TESSERA_INLINE int atom(int item, int k) const { return AtomRef{word(item, k)}.atom(); }
  TESSERA_INLINE const typename Kind::Parameters& parameters(int item) const { return table_[word(item, Kind::arity)]; }

 private:
  TESSERA_INLINE Word word(int item, int k) const { return words_[std::int64_t{item} * (Kind::arity + 1) + k]; }

  const Word* words_;
  const typename Kind::Parameters* table_;
  int count_;
};

}  // namespace tessera::hippo
