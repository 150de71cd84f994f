// The Ewald mesh divided among the ranks. Its bits are the same on any number of them.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "domain/backend.hpp"
#include "domain/mesh/mesh_routes.hpp"
#include "domain/mesh/slab_kernels.hpp"

namespace tessera {

/// The members are those of MeshSolver.
template <class Exec>
class DistributedMesh {
 public:
  DistributedMesh(Exec& exec, const BackendSetup& setup, Influence<Exec>& influence, const MeshView& whole)
      : exec_(exec),
        world_(setup.world),
        cutoff_(setup.interactions.cutoff),
        influence_(influence),
        view_(whole),
        size_(whole.window.size),
        depth_(size_.z / 2),
        planes_(slab_of(size_.x, world_.rank(), world_.size())),
        rows_(slab_of(size_.y, world_.rank(), world_.size())) {
    influence.configure(size_, plan_transforms(), rows_.first * depth_, rows_.count * depth_);
    spectrum_.reserve(static_cast<std::size_t>(planes_.count) * size_.y * depth_);
    if (world_.size() == 1) {
      allocate_window();
      return;
    }
    const Routing<Route> y_end = route_transposition(1, size_.y, planes_.count, depth_, world_.size());
    const Routing<Route> x_end = route_transposition(0, size_.x, rows_.count, depth_, world_.size());
    exec.upload(y_routes_, y_end.entries);
    exec.upload(x_routes_, x_end.entries);
    for (Exchange* exchange : {&windows_, &transposition_}) {
      *exchange = {setup.transport.make_channel(), setup.transport.make_channel()};
    }
    transposition_.plan(y_end.bytes, x_end.bytes);
  }

  bool plan(const Cell& cell, const PatchGrid& grid, std::span<const std::int32_t> owner_of_patch) {
    if (world_.size() == 1) return false;
    const auto fitted = fitted_windows_.refit(view_, cell, cutoff_, grid, owner_of_patch, world_.size());
    if (!fitted) return false;
    const std::vector<MeshWindow>& windows = *fitted;
    view_.window = windows[world_.rank()];
    const Routing<Route> window_end = route_window(view_.window, world_.size());
    const SlabRouting slab_end = route_slab(windows, world_.rank());
    exec_.wait();
    windows_.plan(window_end.bytes, slab_end.bytes);
    exec_.upload(window_routes_, window_end.entries);
    exec_.upload(first_run_, slab_end.first_run);
    exec_.upload(runs_, slab_end.entries);
    allocate_window();
    return true;
  }

  const MeshView& view() const { return view_; }

  void solve(Wanted wanted, ExactSum* sums) {
    if (world_.size() == 1) {
      solve_alone(wanted, sums);
    } else {
      solve_together(wanted, sums);
    }
  }

 private:
  template <class T>
  using Array = typename Exec::template Array<T>;

  struct Exchange {
    std::unique_ptr<Channel> there, back;

    void plan(std::span<const std::int64_t> near_end, std::span<const std::int64_t> far_end) const {
      there->plan(near_end, far_end);
      back->plan(far_end, near_end);
    }
  };

  /// Returns the frequencies of the spectrum, in the order in which each axis stores them.
  std::array<std::vector<int>, 3> plan_transforms() {
    std::array<std::vector<int>, 3> frequencies;
    for (int axis = 0; axis < 3; ++axis) {
      fft_[axis] = plan_line_fft(size_[axis]);
      fft_[axis].twiddle = exec_.upload(twiddles_[axis], make_twiddles(size_[axis]));
      frequencies[axis] = frequencies_of_rows(fft_[axis]);
    }
    std::vector<int> row_of(size_.z);
    for (int row = 0; row < size_.z; ++row) row_of[frequencies[2][row]] = row;
    std::erase_if(frequencies[2], [&](int frequency) { return frequency >= depth_; });
    std::vector<WaveRows> waves;
    for (const int k : frequencies[2]) waves.push_back({row_of[k], row_of[k == 0 ? depth_ : size_.z - k]});
    exec_.upload(waves_, waves);
    return frequencies;
  }

  int window_points() const { return static_cast<int>(product(view_.window.extent)); }

  void allocate_window() {
    charge_.reserve(window_points());
    potential_.reserve(window_points());
    exec_.zero(charge_.data(), window_points());
    view_.charge = charge_.data();
    view_.potential = potential_.data();
  }

  AlongZ z_lines() const { return {fft_[2], waves_.data(), size_.y, spectrum_.data()}; }
  OwnRows own_planes() const { return {spectrum_.data(), size_.y * depth_, depth_}; }

  template <class Lines, class Rows>
  void forward(const Lines& real, const Rows& target) {
    exec_.for_each_bundle(planes_.count, size_.y / 2, size_.z,
                          ForwardAlongZ<Lines>{z_lines(), real, 1 / view_.quanta_per_charge});
    exec_.for_each_bundle(planes_.count, depth_, size_.y,
                          AlongY<Direction::forward, OwnRows, Rows>{fft_[1], own_planes(), target});
  }

  template <class Rows>
  void convolve(const Rows& rows, Wanted wanted, ExactSum* sums) {
    exec_.for_each_bundle(rows_.count, depth_, size_.x,
                          ConvolveAlongX<Rows>{fft_[0], rows, influence_.view(), wanted, sums});
  }

  template <class Rows, class Lines>
  void backward(const Rows& source, const Lines& real) {
    exec_.for_each_bundle(planes_.count, depth_, size_.y,
                          AlongY<Direction::backward, Rows, OwnRows>{fft_[1], source, own_planes()});
    exec_.for_each_bundle(planes_.count, size_.y / 2, size_.z, BackwardAlongZ<Lines>{z_lines(), real});
  }

  void solve_alone(Wanted wanted, ExactSum* sums) {
    const OwnLines real{size_.z, charge_.data(), potential_.data()};
    forward(real, own_planes());
    convolve(OwnRows{spectrum_.data(), depth_, size_.y * depth_}, wanted, sums);
    backward(own_planes(), real);
  }

  void solve_together(Wanted wanted, ExactSum* sums) {
    const int fours = window_points() / 4, plane_fours = view_.window.extent.y * view_.window.extent.z / 4;
    exec_.for_each(fours, SendWindow{window_routes_.data(), plane_fours, FourPoints<std::int32_t>::at(charge_.data()),
                                     windows_.there->outboxes()});
    const Inbox charges = windows_.there->exchange(exec_.stream());
    forward(SharedLines{first_run_.data(), runs_.data(), size_.z, charges, nullptr},
            SharedRows{y_routes_.data(), {}, transposition_.there->outboxes()});
    const Inbox rows = transposition_.there->exchange(exec_.stream());
    convolve(SharedRows{x_routes_.data(), rows, transposition_.back->outboxes()}, wanted, sums);
    const Inbox planes = transposition_.back->exchange(exec_.stream());
    backward(SharedRows{y_routes_.data(), planes, nullptr},
             SharedLines{first_run_.data(), runs_.data(), size_.z, {}, windows_.back->outboxes()});
    const Inbox potential = windows_.back->exchange(exec_.stream());
    exec_.for_each(
        fours, ReceiveWindow{window_routes_.data(), plane_fours, potential, FourPoints<float>::at(potential_.data())});
  }

  Exec& exec_;
  const World& world_;
  double cutoff_;
  const Influence<Exec>& influence_;
  MeshView view_;
  Int3 size_;
  int depth_;           // waves along z
  Slab planes_, rows_;  // of x, and of y

  std::array<LineFft, 3> fft_{};
  std::array<Array<Complex>, 3> twiddles_;
  Array<WaveRows> waves_;
  Array<std::int32_t> charge_;
  Array<float> potential_;
  Array<Complex> spectrum_;  // of the planes

  FittedWindows fitted_windows_;
  Exchange windows_, transposition_;
  Array<Route> window_routes_, y_routes_, x_routes_;
  Array<std::int32_t> first_run_;
  Array<Run> runs_;
};

}  // namespace tessera
