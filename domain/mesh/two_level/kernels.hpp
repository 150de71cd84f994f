// The loop bodies of a mesh in two levels. Whatever is not an integer is summed in an order that follows from a point's
// place in the whole mesh, so all ranks that hold a point get the same bits there.
#pragma once

#include <type_traits>

#include "decomposition/patch_grid.hpp"
#include "domain/mesh/two_level/box_routes.hpp"
#include "domain/mesh/two_level/levels.hpp"
#include "domain/mesh/two_level/stencil.hpp"

namespace tessera::two_level {

/// R's integer taps add up to tap_sum^3, which is about 2^23.3. This takes that back out of the top mesh's charges.
inline constexpr int top_shift = 24;

/// One loop sends the charges of both levels.
struct SendCharges {
  RouteView routes, top_routes;
  const std::int32_t* charge;
  const std::int64_t* top_charge;
  Outboxes outboxes;

  int count() const { return routes.values_sent + top_routes.values_sent; }
  TESSERA_INLINE void operator()(int i) const {
    if (i < routes.values_sent) return send_value(routes, charge, outboxes, i);
    send_value(top_routes, top_charge, outboxes, i - routes.values_sent);
  }
};

/// After the last round the sums take the forms that the stencil and the transform read.
template <bool Last>
struct SumCharges {
  RouteView routes, top_routes;
  Inbox inbox;
  std::conditional_t<Last, float, std::int32_t>* charge;
  std::conditional_t<Last, std::int32_t, std::int64_t>* top_charge;

  int count() const { return static_cast<int>(product(routes.target) + product(top_routes.target)); }
  TESSERA_INLINE void operator()(int i) const {
    const int points = routes.target.x * routes.target.y * routes.target.z;
    if (i < points) {
      const auto quanta = static_cast<std::int32_t>(received_sum<std::int32_t>(routes, inbox, i));
      charge[i] = static_cast<std::remove_pointer_t<decltype(charge)>>(quanta);
      return;
    }
    const std::int64_t sum = received_sum<std::int64_t>(top_routes, inbox, i - points);
    if constexpr (Last) {
      top_charge[i - points] = static_cast<std::int32_t>((sum + (1 << (top_shift - 1))) >> top_shift);
    } else {
      top_charge[i - points] = sum;
    }
  }
};

/// Between two boxes that differ along one axis, on which one is of the mesh and the other of the top mesh.
template <int Axis>
struct AxisPass {
  MeshWindow from, to;

  int count() const { return static_cast<int>(product(to.extent)); }

  struct SourceLine {
    int point;          // of the target along the axis, in its whole mesh
    int start, stride;  // of the line in the source
  };
  TESSERA_INLINE SourceLine line(int index) const {
    Int3 point = point_of(index, to.extent), step{0, 0, 0};
    const int along = to.global(Axis, point[Axis]);
    point[Axis] = 0;
    step[Axis] = 1;
    return {along, index_of(point, from.extent), index_of(step, from.extent)};
  }
};

/// R along one axis. The source is zero outside its box.
template <int Axis, class T>
struct Restrict : AxisPass<Axis> {
  const T* source;
  std::int64_t* target;

  TESSERA_INLINE void operator()(int index) const {
    const auto [top_point, start, stride] = this->line(index);
    const MeshWindow& box = this->from;
    std::int64_t sum = 0;
    TESSERA_UNROLL
    for (int t = 0; t < filter_taps; ++t) {
      const int point = coarsening * top_point - filter_reach + t;
      const int i = box.local(Axis, point < 0 ? point + box.size[Axis] : point);
      if (i < box.extent[Axis]) sum += std::int64_t{tap(t)} * source[start + i * stride];
    }
    target[index] = sum;
  }
};

/// R' along one axis, on which the source is whole.
template <int Axis>
struct Prolong : AxisPass<Axis> {
  const float* source;
  float* target;

  TESSERA_INLINE void operator()(int index) const {
    const auto [point, start, stride] = this->line(index);
    const int size = this->from.size[Axis], past = point % coarsening;
    float sum = 0;
    TESSERA_UNROLL
    for (int t = 0; t < filter_taps; t += coarsening) {
      const auto weight = [&](int k) { return t + k < filter_taps ? static_cast<float>(tap(t + k)) / tap_sum : 0; };
      const int j = point / coarsening + (filter_reach - t) / coarsening;
      const float value = source[start + (j < 0 ? j + size : j >= size ? j - size : j) * stride];
      sum = mul_add(past == 0 ? weight(0) : past == 1 ? weight(1) : weight(2), value, sum);
    }
    target[index] = sum;
  }
};

/// Adds L's part to the top mesh's potential, and clears the window's charges for the next step.
struct AddStencil {
  StencilView view;
  const float* stencil;
  float charge_per_quantum;
  float* potential;
  std::int32_t* window_charge;

  TESSERA_INLINE void operator()(int run) const {
    const Int3 first = view.first_point(run);
    float sum[run_length]{};
    view.apply(stencil, first, sum);
    const int start = index_of(first, view.window.extent);
    TESSERA_UNROLL
    for (int z = 0; z < run_length; ++z) {
      if (first.z + z >= view.window.extent.z) break;
      potential[start + z] = mul_add(charge_per_quantum, sum[z], potential[start + z]);
      window_charge[start + z] = 0;
    }
  }
};

/// Sums half the charge times the potential of one component of L, over the points in this rank's patches.
struct TallyStencil {
  StencilView view;
  const float* stencil;
  float charge_per_quantum;
  PatchGrid grid;
  const std::int32_t* owner_of_patch;
  int rank;

  TESSERA_INLINE void operator()(int run, Tally<1>& tally) const {
    const Int3 first = view.first_point(run);
    float sum[run_length]{};
    view.apply(stencil, first, sum);
    const MeshWindow& window = view.window;
    const auto layer = [&](int axis, int i) { return window.global(axis, i) * grid.size[axis] / window.size[axis]; };
    const float* const charge = view.charge + index_of(first + view.reach, view.around);
    TESSERA_UNROLL
    for (int z = 0; z < run_length; ++z) {
      if (first.z + z >= window.extent.z) break;
      if (owner_of_patch[grid.index({layer(0, first.x), layer(1, first.y), layer(2, first.z + z)})] != rank) continue;
      tally.add(0, 0.5F * (charge_per_quantum * charge[z]) * (charge_per_quantum * sum[z]));
    }
  }
};

/// Adds C's part of the energy and the virial, and at the zero wave that of a net charge's background.
struct TallyTopWave {
  const Complex* spectrum;
  const float *factor, *by_component;
  int waves, depth;
  const double* background;  // kJ/mol
  Wanted wanted;

  TESSERA_INLINE void operator()(int wave, EvaluationTally& tally) const {
    const Complex charge = spectrum[wave];
    const float power = (wave % depth == 0 ? 0.5F : 1) * mul_add(charge.re, charge.re, charge.im * charge.im);
    const double constant = wave == 0 ? *background : 0;
    if (wanted == Wanted::energies) tally.add(term::coulomb, power * factor[wave] + constant);
    TESSERA_UNROLL
    for (int k = 0; k < Symmetric<float>::size; ++k) {
      tally.add(term::virial + k, power * by_component[std::int64_t{k + 1} * waves + wave] + (k < 3 ? constant : 0));
    }
  }
};

/// The values of L or C in a strained cell, from their components.
struct FollowStrain {
  const float* by_component;
  int count;
  Symmetric<float> strain;  // with both halves of each shear
  float* values;

  TESSERA_INLINE void operator()(int i) const {
    float value = by_component[i];
    TESSERA_UNROLL
    for (int k = 0; k < Symmetric<float>::size; ++k) {
      value = mul_add(-strain.value[k], by_component[std::int64_t{k + 1} * count + i], value);
    }
    values[i] = value;
  }
};

}  // namespace tessera::two_level
