// Owns HIPPO's per-atom data.
#pragma once

#include "domain/hippo/induction.hpp"

namespace tessera::hippo {

template <class Exec>
class Storage {
  template <class T>
  using Array = typename Exec::template Array<T>;

 public:
  Storage(Exec& exec, const Tables& tables) : exec_(exec), order_count_(tables.extrapolation.orders) {
    exec.upload(types_, tables.types);
  }

  /// Between evaluations, when all sums are zero.
  void reserve(std::size_t atoms, std::size_t exceptions, bool shared) {
    cloud_.reserve(atoms);
    amplitudes_.reserve(atoms);
    dipole_.reserve(atoms);
    quadrupole_.reserve(atoms);
    induced.reserve(atoms);
    orders_.reserve(order_count_ * atoms);
    modes_.reserve((order_count_ - 1) * atoms);
    curvature.reserve(order_count_ * atoms);
    virial.reserve(atoms);
    for (Sums* sums : {&torques_, &fields_}) {
      if (sums->narrow.reserve(atoms)) exec_.zero(sums->narrow.data(), sums->narrow.capacity());
      if (sums->wide.reserve(atoms)) exec_.zero(sums->wide.data(), sums->wide.capacity());
    }
    unmasked.reserve(exceptions);
    if (!shared) return;
    framed.reserve(atoms);
    torque_totals.reserve(atoms);
  }

  Atoms view(const ForceInputs& inputs) const {
    return {inputs.matrices,    inputs.particle, inputs.identity,    types_.data(),         cloud_.data(),
            amplitudes_.data(), dipole_.data(),  quadrupole_.data(), induced.data(),        orders_.data(),
            modes_.data(),      inputs.atoms,    inputs.forces,      torques_.view(inputs), fields_.view(inputs)};
  }

  Array<VectorAnd<float>> induced;
  Array<Curvature> curvature;
  Array<Symmetric<float>> virial;
  Array<std::int32_t> unmasked;  // by exception
  // Only with a halo.
  Array<std::int32_t> framed;
  Array<Float3> torque_totals;

 private:
  struct Sums {
    Array<NarrowForce> narrow;
    Array<Long3> wide;

    Forces view(const ForceInputs& inputs) const { return {narrow.data(), wide.data(), inputs.forces.limit}; }
  };

  Exec& exec_;
  std::size_t order_count_;
  Array<AtomType> types_;
  Array<Cloud<float>> cloud_;
  Array<Amplitudes<float>> amplitudes_;
  Array<VectorAnd<float>> dipole_, orders_, modes_;
  Array<QuadrupolePart<float>> quadrupole_;
  Sums torques_, fields_;
};

}  // namespace tessera::hippo
