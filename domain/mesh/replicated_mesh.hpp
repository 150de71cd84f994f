// The Ewald mesh held whole by every rank.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <optional>
#include <variant>
#include <vector>

#include "domain/backend.hpp"
#include "domain/mesh/influence.hpp"
#include "domain/mesh/mesh_window.hpp"

namespace tessera {

/// Converts the charges of four points, and clears them for the next step.
struct TakeCharges {
  FourPoints<std::int32_t>* quanta;
  FourPoints<float>* charge;
  float charge_per_quantum;

  TESSERA_INLINE void operator()(int i) const {
    const FourPoints<std::int32_t> taken = quanta[i];
    FourPoints<float> converted;
    TESSERA_UNROLL
    for (int k = 0; k < 4; ++k) converted.value[k] = charge_per_quantum * static_cast<float>(taken.value[k]);
    charge[i] = converted;
    quanta[i] = {};
  }
};

struct Convolve {
  const float* factor;
  Complex* spectrum;

  TESSERA_INLINE void operator()(int point) const { spectrum[point] = factor[point] * spectrum[point]; }
};

struct TallyWave {
  InfluenceView influence;
  const Complex* spectrum;
  Wanted wanted;

  TESSERA_INLINE void operator()(int point, EvaluationTally& tally) const {
    influence.add_terms(point, spectrum[point], wanted, tally);
  }
};

/// A back end may have a quicker way with small meshes, such as gpu::SmallMesh.
template <class Fft>
concept HasSmallMesh = requires {
  typename Fft::Small;
};

template <class Fft>
struct SmallMeshOf {
  using Type = std::monostate;
};
template <HasSmallMesh Fft>
struct SmallMeshOf<Fft> {
  using Type = typename Fft::Small;
};

/// `Fft` is the back end's library transform. The members are those of MeshSolver.
template <class Exec, class Fft>
class ReplicatedMesh {
 public:
  ReplicatedMesh(Exec& exec, const BackendSetup& setup, Influence<Exec>& influence, const MeshView& view)
      : exec_(exec), world_(setup.world), transport_(setup.transport), influence_(influence), view_(view) {
    const Int3 size = view.window.size;
    const int depth = size.z / 2 + 1;
    std::array frequencies{std::vector<int>(size.x), std::vector<int>(size.y), std::vector<int>(depth)};
    for (std::vector<int>& axis : frequencies) std::iota(axis.begin(), axis.end(), 0);
    influence.configure(size, frequencies, 0, size.y * depth);
    charge_.reserve(points());
    real_.reserve(points());
    spectrum_.reserve(influence.points());
    exec.zero(charge_.data(), points());
    view_.charge = charge_.data();
    view_.potential = real_.data();
    exec.zero(spectrum_.data(), influence.points());
    if constexpr (HasSmallMesh<Fft>) {
      if (Small::serves(exec, size)) small_.emplace(exec, size);
    }
    if (!small_) fft_.emplace(size);
  }

  const MeshView& view() const { return view_; }

  void solve(Wanted wanted, ExactSum* sums) {
    if (world_.size() > 1) transport_.sum({charge_.data(), points()}, exec_.stream());
    const bool tallied = wanted != Wanted::forces && world_.is_root();
    const float charge_per_quantum = 1 / view_.quanta_per_charge;
    if constexpr (HasSmallMesh<Fft>) {
      if (small_) {
        const Complex* const waves = small_->convolve(charge_.data(), charge_per_quantum, influence_.view().factor,
                                                      spectrum_.data(), real_.data(), tallied);
        if (tallied) tally(waves, wanted, sums);
        return;
      }
    }
    exec_.for_each(static_cast<int>(points() / 4),
                   TakeCharges{FourPoints<std::int32_t>::at(charge_.data()), FourPoints<float>::at(real_.data()),
                               charge_per_quantum});
    fft_->forward(real_.data(), spectrum_.data(), exec_.stream());
    if (tallied) tally(spectrum_.data(), wanted, sums);
    exec_.for_each(influence_.points(), Convolve{influence_.view().factor, spectrum_.data()});
    fft_->backward(spectrum_.data(), real_.data(), exec_.stream());
  }

 private:
  template <class T>
  using Array = typename Exec::template Array<T>;

  using Small = typename SmallMeshOf<Fft>::Type;

  void tally(const Complex* waves, Wanted wanted, ExactSum* sums) {
    exec_.template sum<evaluation_sums>(influence_.points(), sums, TallyWave{influence_.view(), waves, wanted});
  }

  std::size_t points() const { return product(view_.window.size); }

  Exec& exec_;
  const World& world_;
  Transport& transport_;
  const Influence<Exec>& influence_;
  MeshView view_;
  std::optional<Fft> fft_;
  std::optional<Small> small_;
  Array<std::int32_t> charge_;
  Array<float> real_;  // the charges, and then the potential
  Array<Complex> spectrum_;
};

}  // namespace tessera
