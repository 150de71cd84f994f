// The potential that the mesh has at one atom. The gathering kernels find only its gradient.
#pragma once

#include "core/geometry/cell.hpp"
#include "core/nonbonded/bspline.hpp"
#include "core/numeric/random_math.hpp"
#include "domain/mesh/mesh_window.hpp"

namespace tessera {

/// The points along one axis to which an atom spreads its charge.
struct AxisWeights {
  int first;
  float weight[8];

  TESSERA_INLINE AxisWeights(const MeshView& mesh, int axis, std::uint32_t position) : weight{} {
    const WideProduct<std::uint32_t> scaled = wide_product(position, (mesh.halved ? 2 : 1) * mesh.window.size[axis]);
    const float past = 0x1p-32F * static_cast<float>(scaled.low);
    first = static_cast<int>(scaled.high);
    if (!mesh.halved) {
      mesh.order == 4 ? set<4>(past) : mesh.order == 6 ? set<6>(past) : set<8>(past);
      return;
    }
    float fine[halving::order], unused[halving::order], coarse[halving::width];
    bspline<halving::order>(past, fine, unused);
    halving::restrict_weights(first % 2, fine, coarse);
    for (int k = 0; k < halving::width; ++k) weight[k] = coarse[k];
    first /= 2;
  }

 private:
  template <int Order>
  TESSERA_INLINE void set(float past) {
    float own[Order], unused[Order];
    bspline<Order>(past, own, unused);
    for (int k = 0; k < Order; ++k) weight[k] = own[k];
  }
};

/// In kJ/mol/e, after the mesh has been solved. It is NaN for an atom that has left this rank's window.
TESSERA_INLINE double mesh_potential(const MeshView& mesh, const Fraction& position) {
  const MeshWindow& window = mesh.window;
  const AxisWeights x(mesh, 0, position.x), y(mesh, 1, position.y), z(mesh, 2, position.z);
  if (!window.holds({x.first, y.first, z.first}, mesh.width())) return NAN;
  double sum = 0;
  for (int i = 0; i < mesh.width(); ++i) {
    for (int j = 0; j < mesh.width(); ++j) {
      const int row = (window.local(0, x.first + i) * window.extent.y + window.local(1, y.first + j)) * window.extent.z;
      float along = 0;
      for (int k = 0; k < mesh.width(); ++k)
        along = mul_add(z.weight[k], mesh.potential[row + window.local(2, z.first + k)], along);
      sum += double{x.weight[i] * y.weight[j]} * along;
    }
  }
  return sum;
}

}  // namespace tessera
