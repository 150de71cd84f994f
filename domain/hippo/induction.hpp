// The per-atom work of the induced dipoles and of the meshes' potentials, which are in kJ/mol/e.
//
// What follows a gather has `moments(atom)`, whose quadrupole the slopes are contracted with, and is called with the
// slopes in the laboratory's axes.
#pragma once

#include "core/hippo/frame.hpp"
#include "core/numeric/units.hpp"
#include "domain/hippo/mesh_access.hpp"

namespace tessera::hippo {

/// Sums the orders into the induced dipole and the modes.
struct CombineOrders {
  Atoms atoms;
  Extrapolation extrapolation;
  int first_atom;

  TESSERA_INLINE void operator()(int item) const {
    const int atom = first_atom + item, modes = extrapolation.orders - 1;
    const auto sum = [&](const float* weight, int terms) {
      Float3 total{};
      for (int n = 0; n < terms; ++n) total = mul_add(weight[n], atoms.order(n)[atom].vector, total);
      return total;
    };
    atoms.induced[atom] = {sum(extrapolation.tail, extrapolation.orders), atoms.type(atom).transfer_rate};
    for (int n = 0; n < modes; ++n) atoms.mode(n)[atom] = {sum(extrapolation.mode[n], modes), extrapolation.sign[n]};
  }
};

struct alignas(8) Curvature {
  Symmetric<float> hessian;

  TESSERA_INLINE Float3 operator()(const Float3& v) const {
    const auto row = [&](int k) { return dot(Float3{hessian(k, 0), hessian(k, 1), hessian(k, 2)}, v); };
    return {row(0), row(1), row(2)};
  }
};

/// Stage 0 takes the fields of the permanent moments, and stage n those of order n - 1. All but the last induce the
/// next order.
struct Induce {
  CombineOrders combine;
  int stage;
  float self_field;      // of a unit dipole on the mesh, at itself, in 1/nm^3
  Curvature* curvature;  // by stage and atom

  TESSERA_INLINE Moments<float> moments(int atom) const { return combine.atoms.moments(atom); }

  /// Without a mesh.
  TESSERA_INLINE void operator()(int atom) const { induce(atom, {}); }

  TESSERA_INLINE void operator()(int atom, const Slopes& slopes) const {
    constexpr auto coulomb = static_cast<float>(units::coulomb);
    const Atoms& atoms = combine.atoms;
    const Extrapolation& extrapolation = combine.extrapolation;
    const Moments<float> own = moments(atom), by_moments = slopes.by_moments();
    const float weight = stage == 0 ? 1 : extrapolation.tail[stage - 1];
    Float3 gradient = weight * mul_add(atoms.cloud[atom].charge, slopes.gradient(),
                                       times(by_moments.row, own.dipole) + slopes.on_quadrupole());
    Float3 torque = weight * torque_on(own, by_moments);
    if (stage < extrapolation.orders) {
      const float* hessian = slopes.value + 3;
      curvature[stage * atoms.count + atom] = {
          {{hessian[0], hessian[1], hessian[2], hessian[3], hessian[4], hessian[5]}}};
      const Float3 source = stage == 0 ? own.dipole : atoms.order(stage - 1)[atom].vector;
      induce(atom, mul_add(self_field, source, (-1 / coulomb) * slopes.gradient()));
    } else {
      gradient += gradient_of_induced(atom);
      torque = mul_add(coulomb * self_field, cross(own.dipole, atoms.induced[atom].vector), torque);
    }
    atoms.forces.add(atom, -quanta_per_force * gradient);
    atoms.torques.add(atom, quanta_per_torque * torque);
  }

 private:
  TESSERA_INLINE void induce(int atom, const Float3& mesh_field) const {
    const Atoms& atoms = combine.atoms;
    const AtomType& type = atoms.type(atom);
    const Float3 field = mul_add(quanta_per_force / quanta_per_field, atoms.fields.read(atom), mesh_field);
    atoms.fields.clear(atom);
    atoms.order(stage)[atom] = {type.polarizability * field, type.cloud.alpha};
    if (stage == combine.extrapolation.orders - 1) combine(atom);
  }

  /// The potential of stage n acts on order l with the weight tail[l + n].
  TESSERA_INLINE Float3 gradient_of_induced(int atom) const {
    const Atoms& atoms = combine.atoms;
    const int orders = combine.extrapolation.orders;
    Float3 gradient{};
    for (int n = 0; n < orders; ++n) {
      Float3 dipole{};
      for (int l = 0; l + n < orders; ++l) {
        dipole = mul_add(combine.extrapolation.tail[l + n], atoms.order(l)[atom].vector, dipole);
      }
      gradient += curvature[n * atoms.count + atom](dipole);
    }
    return gradient;
  }
};

struct AddDispersion {
  Atoms atoms;

  TESSERA_INLINE static Moments<float> moments(int /*atom*/) { return {}; }
  TESSERA_INLINE void operator()(int atom, const Slopes& slopes) const {
    atoms.forces.add(atom, (-quanta_per_force * atoms.amplitudes[atom].dispersion) * slopes.gradient());
  }
};

/// Moments keep their size as the cell is strained, which a mesh's own virial does not know.
struct AddMomentVirial {
  MultipoleSource source;
  float sign;
  Symmetric<float>* virial;  // by atom

  TESSERA_INLINE static Moments<float> moments(int /*atom*/) { return {}; }
  TESSERA_INLINE void operator()(int atom, const Slopes& slopes) const {
    const Moments<float> own = source(atom).moments, by_moments = slopes.by_moments();
    Symmetric<float> sum = virial[atom];
    const auto add = [&](const Float3& a, const Float3& b) {
      const Symmetric<float> term = symmetric_product(a, b);
      TESSERA_UNROLL
      for (int k = 0; k < Symmetric<float>::size; ++k) sum.value[k] += term.value[k];
    };
    add(sign * own.dipole, by_moments.dipole);
    TESSERA_UNROLL
    for (int k = 0; k < 3; ++k) add(2 * sign * own.row[k], by_moments.row[k]);
    virial[atom] = sum;
  }
};

/// The polarization energy, and the virial that `AddMomentVirial` left.
struct TallyAtom {
  Atoms atoms;
  const Symmetric<float>* virial;  // null without a mesh

  TESSERA_INLINE void operator()(int atom, OwnTally& tally) const {
    if (virial != nullptr) tally.add(first_virial, virial[atom]);
    const float polarizability = atoms.type(atom).polarizability;
    if (polarizability == 0) return;
    const float work = dot(atoms.induced[atom].vector, atoms.order(0)[atom].vector) / polarizability;
    tally.add(part::polarization, static_cast<float>(-units::coulomb / 2) * work);
  }
};

}  // namespace tessera::hippo
