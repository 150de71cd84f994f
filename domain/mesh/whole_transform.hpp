// The convolution of a mesh that one rank holds whole.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "core/numeric/complex.hpp"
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

/// `Fft` is the back end's library transform. The spectrum has z fastest, and size.z / 2 + 1 waves along it.
template <class Exec, class Fft>
class WholeTransform {
 public:
  WholeTransform(Exec& exec, const Int3& size) : exec_(exec), size_(size) {
    charge_.reserve(points());
    real_.reserve(points());
    spectrum_.reserve(waves());
    exec.zero(charge_.data(), points());
    exec.zero(spectrum_.data(), waves());
    if constexpr (HasSmallMesh<Fft>) {
      if (Small::serves(exec, size)) small_.emplace(exec, size);
    }
    if (!small_) fft_.emplace(size);
  }

  std::size_t points() const { return product(size_); }
  int waves() const { return size_.x * size_.y * (size_.z / 2 + 1); }
  std::int32_t* charge() const { return charge_.data(); }
  const float* potential() const { return real_.data(); }

  /// Enqueues the potential, by a factor for each wave, and leaves the charges zero. If `tallied`, it calls
  /// tally(the spectrum of the charges) on the way.
  template <class TallyWaves>
  void convolve(float charge_per_quantum, const float* factor, bool tallied, TallyWaves tally) {
    if constexpr (HasSmallMesh<Fft>) {
      if (small_) {
        const Complex* const kept =
            small_->convolve(charge_.data(), charge_per_quantum, factor, spectrum_.data(), real_.data(), tallied);
        if (tallied) tally(kept);
        return;
      }
    }
    exec_.for_each(static_cast<int>(points() / 4),
                   TakeCharges{FourPoints<std::int32_t>::at(charge_.data()), FourPoints<float>::at(real_.data()),
                               charge_per_quantum});
    fft_->forward(real_.data(), spectrum_.data(), exec_.stream());
    if (tallied) tally(spectrum_.data());
    exec_.for_each(waves(), Convolve{factor, spectrum_.data()});
    fft_->backward(spectrum_.data(), real_.data(), exec_.stream());
  }

 private:
  template <class T>
  using Array = typename Exec::template Array<T>;

  using Small = typename SmallMeshOf<Fft>::Type;

  Exec& exec_;
  Int3 size_;
  std::optional<Fft> fft_;
  std::optional<Small> small_;
  Array<std::int32_t> charge_;
  Array<float> real_;  // the charges, and then the potential
  Array<Complex> spectrum_;
};

}  // namespace tessera
