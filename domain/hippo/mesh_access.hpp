// What lies on HIPPO's meshes, and where an atom's stencil lies in a rank's window. Each back end supplies the loops.
#pragma once

#include "core/hippo/functions.hpp"
#include "core/hippo/stencil.hpp"
#include "domain/hippo/atoms.hpp"
#include "domain/mesh/mesh_window.hpp"

namespace tessera::hippo {

struct DispersionSource {
  static constexpr Pole pole = Pole::charge;
  const Amplitudes<float>* amplitudes;

  TESSERA_INLINE Multipole operator()(int atom) const { return {amplitudes[atom].dispersion, {}}; }
};

struct DipoleSource {
  static constexpr Pole pole = Pole::dipole;
  const VectorAnd<float>* dipoles;

  TESSERA_INLINE Multipole operator()(int atom) const { return {0, {dipoles[atom].vector, {}}}; }
};

/// The permanent moments, some dipoles, or their sum.
struct MultipoleSource {
  static constexpr Pole pole = Pole::multipole;
  Atoms atoms;
  bool permanent;
  const VectorAnd<float>* dipoles;  // may be null

  TESSERA_INLINE Multipole operator()(int atom) const {
    Multipole sum{};
    if (permanent) sum = {atoms.cloud[atom].charge, atoms.moments(atom)};
    if (dipoles != nullptr) sum.moments.dipole += dipoles[atom].vector;
    return sum;
  }
};

/// Finds a stencil's points in a rank's window.
class WindowPoints {
 public:
  TESSERA_INLINE WindowPoints(const MeshWindow& window, const Int3& first) : window_(window), first_z_(first.z) {
    TESSERA_UNROLL
    for (int k = 0; k < spline_order; ++k) {
      plane_[k] = window.local(0, first.x + k) * window.extent.y * window.extent.z;
      line_[k] = window.local(1, first.y + k) * window.extent.z;
    }
  }

  TESSERA_INLINE int operator()(int i, int j, int k) const {
    return plane_[i] + line_[j] + window_.local(2, first_z_ + k);
  }

 private:
  const MeshWindow& window_;
  int first_z_, plane_[spline_order], line_[spline_order];
};

/// An owned atom on a mesh. Points count from the stencil's corner.
class AtomOnMesh {
 public:
  TESSERA_INLINE AtomOnMesh(const CellMatrices& matrices, const MeshView& mesh, const Fraction& position)
      : quanta_(mesh.quanta_per_charge), axes_(matrices, mesh.window.size), stencil_(position, mesh.window.size) {}

  /// Calls add(i, j, k, quanta) for the planes i whose bits are set.
  template <Pole Kind, class Add>
  TESSERA_INLINE void spread(const Multipole& source, Add add, unsigned planes = ~0U) const {
    const Moments<float> m = axes_.to_mesh(source.moments);
    const Multipole scaled{quanta_ * source.charge,
                           {quanta_ * m.dipole, {quanta_ * m.row[0], quanta_ * m.row[1], quanta_ * m.row[2]}}};
    TESSERA_ROLLED
    for (int k = 0; k < spline_order; ++k) {
      const Stencil::Weight sheet = stencil_.sheet(k);
      TESSERA_UNROLL
      for (int i = 0; i < spline_order; ++i) {
        if ((planes >> i & 1) == 0) continue;
        stencil_.spread<Kind>(scaled, sheet, i, [&](int j, float share) { add(i, j, k, round_to_int(share)); });
      }
    }
  }

  /// Of potential(i, j, k), in the laboratory's axes.
  template <class Potential>
  TESSERA_INLINE Slopes gather(const Moments<float>& moments, Potential potential) const {
    const Moments<float> on_mesh = axes_.to_mesh(moments);
    Slopes sum{};
    TESSERA_ROLLED
    for (int k = 0; k < spline_order; ++k) {
      const Slopes sheet =
          stencil_.gather(on_mesh, stencil_.sheet(k), [&](int i, int j) { return potential(i, j, k); });
      TESSERA_UNROLL
      for (int n = 0; n < Slopes::size; ++n) sum.value[n] += sheet.value[n];
    }
    return axes_.to_laboratory(sum);
  }

 private:
  float quanta_;
  MeshAxes axes_;
  Stencil stencil_;
};

}  // namespace tessera::hippo
