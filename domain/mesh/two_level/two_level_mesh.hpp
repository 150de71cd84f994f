// The Ewald mesh in two levels, for many nodes: one round over the network, and nothing to send back. Each rank finds
// the potential on its own window, from the charges around that and from a small top mesh that it holds whole. The bits
// are the same on any number of ranks.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "domain/backend.hpp"
#include "domain/mesh/mesh_routes.hpp"
#include "domain/mesh/two_level/kernels.hpp"
#include "domain/mesh/two_level/rounds.hpp"
#include "domain/mesh/whole_transform.hpp"

namespace tessera::two_level {

/// For a halved mesh whose sizes are three times those of an ordinary one. The members are those of MeshSolver.
template <class Exec, class Fft>
class Mesh {
 public:
  /// The levels are fitted in `cell`, and serve cells that differ from it by a small strain.
  Mesh(Exec& exec, const BackendSetup& setup, const MeshLaw& law, const MeshView& whole, const Cell& cell)
      : exec_(exec),
        setup_(setup),
        view_(whole),
        top_(top_box(whole.window).size),
        fitted_cell_(cell),
        background_coefficient_(law.background),
        transform_(exec, top_) {
    const Int3 size = whole.window.size;
    const double cutoff = setup.interactions.cutoff;
    const std::vector<Int3> offsets = choose_offsets(cell, size);
    std::vector<float> amplitudes(components * offsets.size());
    if (setup.world.is_root()) amplitudes = fit_stencil(cell, size, offsets, law.screen, cutoff);
    setup.world.broadcast(std::span(amplitudes));
    const Stencil stencil = make_stencil(offsets, amplitudes);
    reach_ = stencil.reach;
    line_count_ = static_cast<int>(stencil.lines.size());
    stencil_size_ = static_cast<int>(stencil.taps.size() / components);
    exec.upload(lines_, stencil.lines);
    exec.upload(stencil_components_, stencil.taps);

    Array<Int3> held_offsets;
    Array<float> held_amplitudes;
    Array<ScreenPiece> screen;
    std::array<Array<AxisWave>, 3> waves;
    const auto along = [&](int axis) { return exec.upload(waves[axis], make_axis_waves(size[axis], size[axis], 0)); };
    const Spectrum spectrum{{along(0), along(1), along(2)},
                            top_,
                            0,
                            reciprocal_cell(cell, cutoff, 0),
                            exec.upload(screen, law.screen),
                            static_cast<float>(cutoff),
                            static_cast<float>(product(size))};
    factor_components_.reserve(std::size_t{components} * transform_.waves());
    exec.for_each(transform_.waves(),
                  FitTopWave{spectrum, exec.upload(held_offsets, offsets), static_cast<int>(offsets.size()),
                             exec.upload(held_amplitudes, amplitudes), factor_components_.data()});
    exec.wait();
    stencil_.reserve(stencil_size_);
    factor_.reserve(transform_.waves());
  }

  void set_cell(const Cell& cell) {
    const Symmetric<double> strain = strain_between(fitted_cell_, cell);
    Symmetric<float> rounded{};
    for (int k = 0; k < Symmetric<float>::size; ++k) rounded.value[k] = static_cast<float>(strain.value[k]);
    const int waves = transform_.waves();
    exec_.for_each(stencil_size_, FollowStrain{stencil_components_.data(), stencil_size_, rounded, stencil_.data()});
    exec_.for_each(waves, FollowStrain{factor_components_.data(), waves, rounded, factor_.data()});
    exec_.upload(background_, {background_coefficient_ / cell.volume()});
  }

  bool plan(const Cell& cell, const PatchGrid& grid, std::span<const std::int32_t> owner_of_patch) {
    const int ranks = setup_.world.size(), rank = setup_.world.rank();
    const auto windows = windows_.refit(view_, cell, setup_.interactions.cutoff, grid, owner_of_patch, ranks);
    if (!windows) return false;
    exec_.wait();
    view_.window = (*windows)[rank];
    grid_ = grid;
    exec_.upload(owners_, std::vector(owner_of_patch.begin(), owner_of_patch.end()));
    const std::vector<RoundPlan> plans = plan_rounds(*windows, reach_, rank, setup_.transport.ranks_per_node());
    rounds_.resize(plans.size());
    for (std::size_t n = 0; n < plans.size(); ++n) plan_round(plans[n], n + 1 == plans.size(), rounds_[n]);

    restricted_ = plans[plans.size() / 2].sources[rank];
    const std::array<MeshWindow, 4> down = boxes_between(restricted_, top_box(restricted_));
    const std::array<MeshWindow, 4> up = boxes_between(whole_top(), view_.window);
    for (int axis = 0; axis < 3; ++axis) {
      after_restriction_[axis].reserve(product(down[axis + 1].extent));
      after_prolongation_[axis].reserve(product(up[axis + 1].extent));
    }
    around_.reserve(product(surroundings(view_.window, reach_).extent));
    charge_.reserve(product(view_.window.extent));
    exec_.zero(charge_.data(), product(view_.window.extent));
    view_.charge = charge_.data();
    view_.potential = after_prolongation_[2].data();
    return true;
  }

  const MeshView& view() const { return view_; }

  void share_charges() {
    const std::int32_t* charge = charge_.data();
    const std::int64_t* top_charge = nullptr;
    for (std::size_t n = 0; n < rounds_.size(); ++n) {
      const Round& round = rounds_[n];
      const RouteView &routes = round.routes.view, &top_routes = round.top_routes.view;
      if (n == rounds_.size() / 2) top_charge = restrict_to_top(charge);
      run(SendCharges{routes, top_routes, charge, top_charge, round.channel->outboxes()});
      const Inbox inbox = round.channel->exchange(exec_.stream());
      if (n + 1 == rounds_.size())
        return run(SumCharges<true>{routes, top_routes, inbox, around_.data(), transform_.charge()});
      run(SumCharges<false>{routes, top_routes, inbox, round.sums.data(), round.top_sums.data()});
      charge = round.sums.data();
      top_charge = round.top_sums.data();
    }
  }

  /// Follows `share_charges`.
  void solve(Wanted wanted, ExactSum* sums) {
    const float charge_per_quantum = 1 / view_.quanta_per_charge;
    constexpr float top_scale = static_cast<float>(1 << top_shift) / (tap_sum * tap_sum * tap_sum);
    const bool tallied = wanted != Wanted::forces;
    const int waves = transform_.waves();
    transform_.convolve(top_scale * charge_per_quantum, factor_.data(), tallied && setup_.world.is_root(),
                        [&](const Complex* spectrum) {
                          exec_.template sum<evaluation_sums>(
                              waves, sums,
                              TallyTopWave{spectrum, factor_.data(), factor_components_.data(), waves, top_.z / 2 + 1,
                                           background_.data(), wanted});
                        });
    prolong();
    const StencilView local{view_.window,   reach_,        surroundings(view_.window, reach_).extent,
                            around_.data(), lines_.data(), line_count_};
    exec_.for_each(local.runs(), AddStencil{local, stencil_.data(), charge_per_quantum, after_prolongation_[2].data(),
                                            charge_.data()});
    const auto tally = [&](int index, const float* stencil) {
      exec_.template sum<1>(
          local.runs(), sums + index,
          TallyStencil{local, stencil, charge_per_quantum, grid_, owners_.data(), setup_.world.rank()});
    };
    if (wanted == Wanted::energies) tally(term::coulomb, stencil_.data());
    for (int k = 1; tallied && k < components; ++k)
      tally(term::virial + k - 1, stencil_components_.data() + k * stencil_size_);
  }

 private:
  template <class T>
  using Array = typename Exec::template Array<T>;

  struct Routes {
    Array<Overlap> sent, received;
    Array<std::int32_t> first_sent, tables;
    RouteView view{};
  };

  struct Round {
    std::unique_ptr<Channel> channel;
    Routes routes, top_routes;
    Array<std::int32_t> sums;  // these two are unused in the last round
    Array<std::int64_t> top_sums;
  };

  MeshWindow whole_top() const { return {top_, {0, 0, 0}, top_}; }

  /// From one box to another, an axis at a time.
  static std::array<MeshWindow, 4> boxes_between(const MeshWindow& from, const MeshWindow& to) {
    std::array<MeshWindow, 4> boxes{from};
    for (int axis = 0; axis < 3; ++axis) {
      MeshWindow& box = boxes[axis + 1] = boxes[axis];
      box.size[axis] = to.size[axis];
      box.origin[axis] = to.origin[axis];
      box.extent[axis] = to.extent[axis];
    }
    return boxes;
  }

  void plan_round(const RoundPlan& plan, bool is_last, Round& round) {
    const int rank = setup_.world.rank();
    MessageSizes sizes{std::vector<std::int64_t>(plan.sources.size()), std::vector<std::int64_t>(plan.sources.size())};
    const auto route = [&](const auto& sources, const auto& targets, int value_bytes, Routes& held) {
      if (sources.empty()) return;
      const BoxRoutes routes = route_boxes(sources, targets, plan.partners, rank, value_bytes, sizes);
      held.view = {exec_.upload(held.sent, routes.sent),
                   exec_.upload(held.received, routes.received),
                   static_cast<int>(routes.sent.size()),
                   static_cast<int>(routes.received.size()),
                   exec_.upload(held.first_sent, routes.first_sent),
                   exec_.upload(held.tables, routes.tables),
                   sources[rank].extent,
                   targets[rank].extent,
                   routes.first_sent.back()};
    };
    route(plan.sources, plan.targets, sizeof(std::int32_t), round.routes);
    route(plan.top_sources, plan.top_targets, sizeof(std::int64_t), round.top_routes);
    if (!round.channel) round.channel = setup_.transport.make_channel();
    round.channel->plan(sizes.send, sizes.receive);
    if (is_last) return;
    round.sums.reserve(product(round.routes.view.target));
    round.top_sums.reserve(product(round.top_routes.view.target));
  }

  template <class Body>
  void run(const Body& body) {
    exec_.for_each(body.count(), body);
  }

  const std::int64_t* restrict_to_top(const std::int32_t* charge) {
    const auto box = boxes_between(restricted_, top_box(restricted_));
    const auto& after = after_restriction_;
    run(Restrict<0, std::int32_t>{{box[0], box[1]}, charge, after[0].data()});
    run(Restrict<1, std::int64_t>{{box[1], box[2]}, after[0].data(), after[1].data()});
    run(Restrict<2, std::int64_t>{{box[2], box[3]}, after[1].data(), after[2].data()});
    return after[2].data();
  }

  void prolong() {
    const auto box = boxes_between(whole_top(), view_.window);
    const auto& after = after_prolongation_;
    run(Prolong<0>{{box[0], box[1]}, transform_.potential(), after[0].data()});
    run(Prolong<1>{{box[1], box[2]}, after[0].data(), after[1].data()});
    run(Prolong<2>{{box[2], box[3]}, after[1].data(), after[2].data()});
  }

  Exec& exec_;
  const BackendSetup& setup_;
  MeshView view_;
  Int3 top_;
  Cell fitted_cell_;
  double background_coefficient_;  // as in MeshLaw
  WholeTransform<Exec, Fft> transform_;

  Int3 reach_{};
  int line_count_ = 0, stencil_size_ = 0;
  Array<Line> lines_;
  Array<float> stencil_components_, factor_components_;
  Array<float> stencil_, factor_;  // L and C in the present cell
  Array<double> background_;

  FittedWindows windows_;
  PatchGrid grid_{};
  Array<std::int32_t> owners_;
  std::deque<Round> rounds_;
  MeshWindow restricted_{};  // the box of partial charges from which this rank makes its part of the top mesh

  Array<std::int32_t> charge_;                            // of the window
  Array<float> around_;                                   // the complete charges of its surroundings
  std::array<Array<std::int64_t>, 3> after_restriction_;  // by axis
  std::array<Array<float>, 3> after_prolongation_;        // the last is the window's potential
};

}  // namespace tessera::two_level
