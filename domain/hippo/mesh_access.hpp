// What lies on HIPPO's meshes, and where an atom's stencil lies in a rank's window. Each back end supplies the loops.
#pragma once

#include "core/hippo/stencil.hpp"
#include "domain/hippo/atoms.hpp"
#include "domain/mesh_window.hpp"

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

/// An owned atom on a mesh.
class AtomOnMesh {
 public:
  TESSERA_INLINE AtomOnMesh(const Atoms& atoms, const MeshView& mesh, int atom)
      : mesh_(mesh), axes_(*atoms.frame, mesh.window.size), stencil_(atoms.particle[atom].position, mesh.window.size) {
    TESSERA_UNROLL
    for (int k = 0; k < spline_order; ++k) {
      plane_[k] = along(0, k) * mesh.window.extent.y * mesh.window.extent.z;
      line_[k] = along(1, k) * mesh.window.extent.z;
    }
  }

  /// If not, the atom has strayed too far for a distributed mesh, and must not be spread or gathered.
  TESSERA_INLINE bool in_window() const {
    const MeshWindow& window = mesh_.window;
    const auto holds = [&](int axis) {
      return window.extent[axis] == window.size[axis] || along(axis, 0) + spline_order <= window.extent[axis];
    };
    return holds(0) && holds(1) && holds(2);
  }

  /// Where the stencil's kth point along an axis lies in the window.
  TESSERA_INLINE int along(int axis, int k) const { return mesh_.window.local(axis, stencil_.first()[axis] + k); }

  /// In mesh points and quanta.
  TESSERA_INLINE Multipole to_mesh(const Multipole& source) const {
    const float quanta = mesh_.quanta_per_charge;
    const Moments<float> m = axes_.to_mesh(source.moments);
    return {quanta * source.charge, {quanta * m.dipole, {quanta * m.row[0], quanta * m.row[1], quanta * m.row[2]}}};
  }

  /// Calls add(point, quanta) for the ith line of sheet k. `source` comes from `to_mesh`.
  template <Pole Kind, class Add>
  TESSERA_INLINE void spread(const Multipole& source, int i, int k, Add add) const {
    std::int32_t* line = mesh_.charge + along(2, k) + plane_[i];
    stencil_.spread<Kind>(source, stencil_.sheet(k), i,
                          [&](int j, float quanta) { add(line + line_[j], round_to_int(quanta)); });
  }

  /// Sheet k's share of the slopes, for moments from `axes().to_mesh`. Their sum goes to `axes().to_laboratory`.
  TESSERA_INLINE Slopes gather(const Moments<float>& moments, int k) const {
    const float* sheet = mesh_.potential + along(2, k);
    return stencil_.gather(moments, stencil_.sheet(k), [&](int i, int j) { return sheet[plane_[i] + line_[j]]; });
  }

  TESSERA_INLINE const MeshAxes& axes() const { return axes_; }

 private:
  const MeshView& mesh_;
  MeshAxes axes_;
  Stencil stencil_;
  int plane_[spline_order], line_[spline_order];
};

}  // namespace tessera::hippo
