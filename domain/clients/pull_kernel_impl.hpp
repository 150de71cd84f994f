// The `PullKernel`, written once: integer sums over the atoms, one thread for the coordinate, and the atoms' forces.
#pragma once

#include <utility>

#include "core/numeric/exact_sum.hpp"
#include "domain/clients/pull_kernel.hpp"

namespace tessera {
namespace pull {

/// The weighted offsets of each group's atoms from its first. The RMSD has one group, and two moments follow that.
inline constexpr int second_moment = 3, cross_moment = second_moment + Symmetric<double>::size, sums = cross_moment + 9;
static_assert(3 * most_pull_groups <= sums);

inline constexpr int sample_slots = TESSERA_FLUSH_STEPS;

/// Forces by unit of weight.
struct Solution {
  Double3 force[most_pull_groups];
  Double3 centre;
  Matrix3 rotation;
  double gain;
};

/// The coordinate in the last evaluation, and its first value.
struct Reading {
  double value, start;
};

TESSERA_INLINE PullRule with_bias(PullRule rule, const PullBias& bias) {
  rule.well = bias.well;
  rule.force = bias.force;
  return rule;
}

struct View {
  PullRule rule;
  const PullAtom* atoms;
  const tessera_moment* moment;
  const Double3* positions;

  TESSERA_INLINE Cell lattice() const {
    const auto& edge = moment->cell;
    return {edge[0][0], edge[1][0], edge[1][1], edge[2][0], edge[2][1], edge[2][2]};
  }
  TESSERA_INLINE Double3 position(int i) const { return positions[i] + lattice()(vec_cast<double>(atoms[i].image)); }
};

struct AddMoments {
  View view;

  TESSERA_INLINE void operator()(int i, Tally<sums>& tally) const {
    const PullAtom atom = view.atoms[i];
    const Double3 x = view.position(i) - view.position(view.rule.first_atom[atom.group]), weighted = atom.weight * x;
    const auto add = [&](int first, const Double3& v) {
      tally.add(first, v.x);
      tally.add(first + 1, v.y);
      tally.add(first + 2, v.z);
    };
    TESSERA_UNROLL
    for (int group = 0; group < most_pull_groups; ++group) {
      if (group == atom.group) add(3 * group, weighted);
    }
    if (view.rule.kind != PullKind::rmsd) return;
    Symmetric<double> second{};
    add_outer(second, weighted, x);
    tally.add(second_moment, second);
    TESSERA_UNROLL
    for (int axis = 0; axis < 3; ++axis) add(cross_moment + 3 * axis, atom.reference[axis] * weighted);
  }
};

/// Leaves the sums zero for the next evaluation.
struct Solve {
  View view;
  const PullBias* bias;  // in place of the rule's, which a recording would freeze
  ExactSum* totals;
  Reading* reading;
  PullState* state;
  PullSample* samples;
  Solution* solution;
  tessera_result* result;

  /// A coordinate, with what a potential of slope one would do.
  struct Measured {
    double value;
    Solution solution;
    Symmetric<double> virial;
    bool ambiguous;
  };

  TESSERA_INLINE void operator()(int /*item*/) const {
    Measured measured = view.rule.kind == PullKind::rmsd ? measure_deviation() : measure_centres();
    for (int k = 0; k < sums; ++k) totals[k] = {};
    const PullPotential potential = follow(measured.value);
    for (Double3& force : measured.solution.force) force = (potential.slope / pull_group_weight) * force;
    measured.solution.gain *= potential.slope;
    *solution = measured.solution;
    result->energy = potential.energy;
    for (int k = 0; k < 9; ++k) result->virial[k / 3][k % 3] = potential.slope * measured.virial(k / 3, k % 3);
    if (measured.ambiguous && potential.slope != 0) result->error = PullKernel::too_far_apart;
  }

  TESSERA_INLINE Double3 total(int first) const {
    return {totals[first].value(), totals[first + 1].value(), totals[first + 2].value()};
  }
  TESSERA_INLINE Double3 centre(int group) const {
    if (group == 0 && view.rule.has_point) return view.rule.point;
    return mul_add(1 / pull_group_weight, total(3 * group), view.position(view.rule.first_atom[group]));
  }

  TESSERA_INLINE Measured measure_centres() const {
    Measured measured{};
    Double3 x[most_pull_groups] = {}, pulled[most_pull_groups] = {};
    if (view.rule.has_point) x[0] = view.rule.point;  // a strain moves only the other end of the arm
    for (int group = 1; group < view.rule.groups; ++group) {
      const PullArm arm = pull_arm(view.lattice(), view.rule.axes, centre(group) - centre(group - 1));
      x[group] = x[group - 1] + arm.vector;
      pulled[group] = pulled[group - 1] + arm.pulled;
      measured.ambiguous |= arm.ambiguous;
    }
    measured.value = centres_coordinate(view.rule, pulled, measured.solution.force);
    for (int group = 1; group < most_pull_groups; ++group) {
      const Double3 half = 0.5 * measured.solution.force[group];  // with fewer axes, r (x) F is not symmetric
      add_outer(measured.virial, x[group], half);
      add_outer(measured.virial, half, x[group]);
    }
    return measured;
  }

  TESSERA_INLINE Measured measure_deviation() const {
    Symmetric<double> second{};
    for (int k = 0; k < Symmetric<double>::size; ++k) second.value[k] = totals[second_moment + k].value();
    add_outer(second, (-1 / pull_group_weight) * total(0), total(0));
    const Deviation deviation(view.rule, second,
                              {total(cross_moment), total(cross_moment + 3), total(cross_moment + 6)});
    return {deviation.value, {{}, centre(0), deviation.rotation, deviation.gain}, deviation.virial, false};
  }

  /// The work is what each move of the well adds to the energy, by the trapezoidal rule.
  TESSERA_INLINE PullPotential follow(double value) const {
    const PullRule rule = with_bias(view.rule, *bias);
    const std::int64_t step = view.moment->step;
    const int purpose = view.moment->purpose;
    PullState next = *state;
    if (next.has_started == 0) next.start = value;
    *reading = {value, next.start};
    const PullPotential now = pull_potential(rule, value, next.start, step);
    if (purpose == TESSERA_TRIAL || purpose == TESSERA_REPORT) return now;
    next.has_started = 1;
    if (purpose == TESSERA_STEP) {
      const auto gain = [&](double at) {
        return pull_potential(rule, at, next.start, step).energy -
               pull_potential(rule, at, next.start, step - 1).energy;
      };
      if (step > rule.first_step) next.work += (gain(next.last_value) + gain(value)) / 2;
      next.last_value = value;
      if (rule.every > 0 && step % rule.every == 0) {
        samples[next.samples++ % sample_slots] = {view.moment->time, value,      now.target,
                                                  -now.slope,        now.energy, next.work};
      }
    }
    *state = next;
    return now;
  }
};

struct Push {
  View view;
  const Solution* solution;
  Double3* forces;

  TESSERA_INLINE void operator()(int i) const {
    const PullAtom atom = view.atoms[i];
    forces[i] = view.rule.kind == PullKind::rmsd
                    ? (atom.weight * solution->gain) *
                          (view.position(i) - solution->centre - solution->rotation(atom.reference))
                    : atom.weight * solution->force[atom.group];
  }
};

}  // namespace pull

template <class Exec>
class PullKernelImpl final : public PullKernel {
 public:
  PullKernelImpl(Exec& exec, const PullModel& model) : exec_(exec), rule_(model.rule) {
    exec.upload(atoms_, model.atoms);
    exec.upload(totals_, std::vector<ExactSum>(pull::sums));
    exec.upload(state_, std::vector<PullState>(1));
    samples_.reserve(pull::sample_slots);
    solution_.reserve(1);
    reading_.reserve(1);
    exec.upload(bias_, {PullBias{rule_.well, rule_.force}});
  }

  void pull(const tessera_frame& frame) override {
    const pull::View view{rule_, atoms_.data(), frame.moment, reinterpret_cast<const Double3*>(frame.positions)};
    exec_.template sum<pull::sums>(frame.read_count, totals_.data(), pull::AddMoments{view});
    exec_.for_each(1, pull::Solve{view, bias_.data(), totals_.data(), reading_.data(), state_.data(), samples_.data(),
                                  solution_.data(), frame.result});
    exec_.for_each(frame.pushed_count, pull::Push{view, solution_.data(), reinterpret_cast<Double3*>(frame.forces)});
  }

  std::vector<PullSample> take_samples() override {
    std::vector<PullSample> all;
    for (const std::int64_t made = state().samples; taken_ < made;) {
      const std::int64_t slot = taken_ % pull::sample_slots, count = lesser(made - taken_, pull::sample_slots - slot);
      for (const PullSample& sample : exec_.download(samples_.data() + slot, count)) all.push_back(sample);
      taken_ += count;
    }
    return all;
  }

  PullState state() override { return exec_.download(state_.data(), 1)[0]; }

  void restore(const PullState& state) override {
    exec_.upload(state_, {state});
    taken_ = state.samples;
  }

  void set_bias(const PullBias& bias) override {
    rule_ = pull::with_bias(rule_, bias);
    exec_.upload(bias_, {bias});
  }

  std::vector<double> energy_changes(std::span<const PullBias> biases, std::int64_t step) override {
    const pull::Reading reading = exec_.download(reading_.data(), 1)[0];
    const auto energy = [&](const PullRule& rule) {
      return pull_potential(rule, reading.value, reading.start, step).energy;
    };
    std::vector<double> changes;
    for (const PullBias& bias : biases) changes.push_back(energy(pull::with_bias(rule_, bias)) - energy(rule_));
    return changes;
  }

 private:
  template <class T>
  using Array = typename Exec::template Array<T>;

  Exec& exec_;
  PullRule rule_;
  Array<PullAtom> atoms_;
  Array<PullBias> bias_;
  Array<ExactSum> totals_;
  Array<pull::Reading> reading_;
  Array<PullState> state_;
  Array<PullSample> samples_;
  Array<pull::Solution> solution_;
  std::int64_t taken_ = 0;
};

}  // namespace tessera
