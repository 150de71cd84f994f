// The three kinds of pass over the pairs. Each back end supplies the loop around them.
//
// A pass reads atoms through a reader: reader(array) is the record of one atom, or a record of packs for several.
// What a pair gives its atoms is rounded to quanta before it is added, so no order of the pairs changes a sum.
#pragma once

#include "core/hippo/pair.hpp"
#include "domain/hippo/atoms.hpp"

namespace tessera::hippo {

struct ReadOne {
  using Real = float;
  int atom;

  template <class Record>
  TESSERA_INLINE Record operator()(const Record* records) const {
    return records[atom];
  }
};

/// Finds the offset of a pair that is within the cutoff.
class Separations {
 public:
  /// Wrapping finds the nearest image unless the cutoff is over half the height of a skewed cell.
  TESSERA_INLINE Separations(const CellMatrices& matrices, float cutoff) : nm_(matrices.nm), matrices_(&matrices) {
    const Triangular<float>& c = matrices.counts;
    const float steepest = greater(norm2(Float3{c.ax, c.bx, c.cx}), norm2(Float3{0, c.by, c.cy}));
    thin_ = cutoff * cutoff * steepest > 0.99F * 0x1p62F;
  }

  /// From a wrapped difference of positions in counts, to nm.
  template <class Real>
  TESSERA_INLINE Vec3<Real> operator()(const Vec3<Real>& counts) const {
    const Triangular<Real> nm{Real(nm_.ax), Real(nm_.bx), Real(nm_.by), Real(nm_.cx), Real(nm_.cy), Real(nm_.cz)};
    Vec3<Real> offset = nm(counts);
    if (!thin_) return offset;
    const auto whole_edges = [](Real length, float counts_per_nm) {
      const Real rounder(0x1.8p55F);  // leaves multiples of 2^32
      return mul_add(length, Real(counts_per_nm), rounder) - rounder;
    };
    const Real b = whole_edges(offset.y, matrices_->counts.by);
    offset = {mul_add(-b, nm.bx, offset.x), mul_add(-b, nm.by, offset.y), offset.z};
    offset.x = mul_add(-whole_edges(offset.x, matrices_->counts.ax), nm.ax, offset.x);
    return offset;
  }

  TESSERA_INLINE Float3 operator()(const Fraction& first, const Fraction& second) const {
    return (*this)(vec_cast<float>(difference(second, first)));
  }

 private:
  Triangular<float> nm_;
  const CellMatrices* matrices_;
  bool thin_;
};

/// What a pair gives its two atoms, in quanta.
template <class Real, int Vectors>
struct Effect {
  Vec3<Real> on[2][Vectors];
  Real energy[part::count];  // kJ/mol; only from the pass of the forces
};

/// Whether the effect may go to narrow sums; false for NaN. In an exact evaluation, it must be so small that those of
/// all an atom's partners fit.
template <int Vectors>
TESSERA_INLINE bool is_narrow(const Effect<float, Vectors>& effect, const Forces& sums) {
  Float3 size{};
  TESSERA_UNROLL
  for (int k = 0; k < 2 * Vectors; ++k) {
    const Float3& quanta = effect.on[k / Vectors][k % Vectors];
    size += {std::abs(quanta.x), std::abs(quanta.y), std::abs(quanta.z)};
  }
  return tessera::is_narrow(size, sums.is_exact() ? narrow_limit / 128 : narrow_limit);
}

TESSERA_INLINE Int3 rounded(const Float3& quanta) {
  return {round_to_int(quanta.x), round_to_int(quanta.y), round_to_int(quanta.z)};
}

/// Straight to the atoms' sums.
template <class Pass>
TESSERA_INLINE void add_effect(const Pass& pass, int first, int second, const Effect<float, Pass::vectors>& effect,
                               float sign = 1) {
  TESSERA_UNROLL
  for (int v = 0; v < Pass::vectors; ++v) {
    pass.sums(v).add(first, sign * effect.on[0][v]);
    pass.sums(v).add(second, sign * effect.on[1][v]);
  }
}

/// Fields have no energy.
TESSERA_INLINE void tally_effect(const Effect<float, 1>& /*effect*/, const Float3& /*offset*/, OwnTally& /*tally*/,
                                 float /*sign*/ = 1) {}

TESSERA_INLINE void tally_effect(const Effect<float, 2>& effect, const Float3& offset, OwnTally& tally,
                                 float sign = 1) {
  TESSERA_UNROLL
  for (int k = 0; k < part::count; ++k) {
    if (k != part::polarization) tally.add(k, sign * effect.energy[k]);
  }
  tally.add(first_virial, symmetric_product(offset, (sign / quanta_per_force) * effect.on[1][0]));
}

/// What all passes have.
struct PairPass {
  Atoms atoms;
  PairConstants constants;
  float cutoff;  // nm; zero without one
};

/// The field of the permanent moments.
struct DirectPass : PairPass {
  static constexpr int vectors = 1;
  static constexpr bool has_energy = false;
  TESSERA_INLINE const Forces& sums(int /*vector*/) const { return atoms.fields; }

  template <class Reader, class Real = typename Reader::Real>
  struct Atom {
    Cloud<Real> cloud;
    VectorAnd<Real> dipole;
    QuadrupolePart<Real> quadrupole;
  };
  template <class Reader>
  TESSERA_INLINE Atom<Reader> read(const Reader& reader) const {
    return {reader(atoms.cloud), reader(atoms.dipole), reader(atoms.quadrupole)};
  }

  template <class Reader, class Real>
  TESSERA_INLINE Effect<Real, vectors> operator()(const Vec3<Real>& offset, const Atom<Reader>& a,
                                                  const Atom<Reader>& b, const ScaledPair::Parameters& scales) const {
    const auto [first, second] = direct_fields<Real>(
        constants.beta, offset, {a.cloud, b.cloud},
        {unpacked(a.dipole, a.quadrupole), unpacked(b.dipole, b.quadrupole)}, Real(scales.direct), quanta_per_field);
    return {{{first}, {second}}};
  }
};

/// The field of one order of the induced dipoles.
struct MutualPass : PairPass {
  static constexpr int vectors = 1;
  static constexpr bool has_energy = false;
  TESSERA_INLINE const Forces& sums(int /*vector*/) const { return atoms.fields; }

  const VectorAnd<float>* dipoles;

  template <class Reader, class Real = typename Reader::Real>
  struct Atom {
    VectorAnd<Real> dipole;
  };
  template <class Reader>
  TESSERA_INLINE Atom<Reader> read(const Reader& reader) const {
    return {reader(dipoles)};
  }

  template <class Reader, class Real>
  TESSERA_INLINE Effect<Real, vectors> operator()(const Vec3<Real>& offset, const Atom<Reader>& a,
                                                  const Atom<Reader>& b, const ScaledPair::Parameters& scales) const {
    const auto [first, second] =
        mutual_fields<Real>(constants.beta, offset, {a.dipole, b.dipole}, Real(scales.mutual), quanta_per_field);
    return {{{first}, {second}}};
  }
};

/// Forces, which are equal and opposite, and torques.
struct ForcePass : PairPass {
  static constexpr int vectors = 2;
  static constexpr bool has_energy = true;
  TESSERA_INLINE const Forces& sums(int vector) const { return vector == 0 ? atoms.forces : atoms.torques; }

  int modes;

  template <class Reader, class Real = typename Reader::Real>
  struct Atom {
    Cloud<Real> cloud;
    Amplitudes<Real> amplitudes;
    VectorAnd<Real> dipole, induced;
    QuadrupolePart<Real> quadrupole;
    Reader reader;

    TESSERA_INLINE PolarizedAtom<Real> unpack() const {
      return {cloud, amplitudes, unpacked(dipole, quadrupole), induced.vector, induced.extra};
    }
  };
  template <class Reader>
  TESSERA_INLINE Atom<Reader> read(const Reader& reader) const {
    return {reader(atoms.cloud),   reader(atoms.amplitudes), reader(atoms.dipole),
            reader(atoms.induced), reader(atoms.quadrupole), reader};
  }

  template <class Reader, class Real>
  TESSERA_INLINE Effect<Real, vectors> operator()(const Vec3<Real>& offset, const Atom<Reader>& a,
                                                  const Atom<Reader>& b, const ScaledPair::Parameters& scales) const {
    const auto each_mode = [&](auto visit) {
      TESSERA_ROLLED
      for (int n = 0; n < modes; ++n) {
        const VectorAnd<Real> first = a.reader(atoms.mode(n));
        visit(first.extra * first.vector, b.reader(atoms.mode(n)).vector);
      }
    };
    const PairForces<Real> f = pair_forces<Real>(constants, offset, {a.unpack(), b.unpack()}, scales, each_mode);
    const Vec3<Real> force = Real(quanta_per_force) * f.force;
    const Real unit(quanta_per_torque);
    Effect<Real, vectors> effect{{{force, unit * f.torque[0]}, {-force, unit * f.torque[1]}}};
    TESSERA_UNROLL
    for (int k = 0; k < part::count; ++k) effect.energy[k] = f.energy[k];
    return effect;
  }
};

}  // namespace tessera::hippo
