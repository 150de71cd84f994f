// Real transforms of a whole mesh, by FFTW.
#pragma once

#include <memory>

#include "comm/transport.hpp"
#include "core/numeric/complex.hpp"
#include "core/numeric/vec.hpp"

struct fftwf_plan_s;

namespace tessera::cpu {

/// Unnormalised, with z fastest and size.z / 2 + 1 waves along it. Arrays are aligned to 16 bytes.
///
/// Threads take whole planes or bundles of lines, and plans are not timed, so the bits depend on the size alone.
class Fft {
 public:
  /// Requires even sizes.
  explicit Fft(const Int3& size);

  void forward(float* real, Complex* spectrum, Stream stream) const;
  /// Destroys the spectrum.
  void backward(Complex* spectrum, float* real, Stream stream) const;

 private:
  struct Destroy {
    void operator()(fftwf_plan_s* plan) const;
  };
  using Plan = std::unique_ptr<fftwf_plan_s, Destroy>;
  struct Direction {
    Plan plane, bundle, last_bundle;
  };

  void transform_along_x(const Direction& direction, Complex* spectrum) const;

  Int3 size_;
  int columns_;  // lines along x
  Direction forward_, backward_;
};

}  // namespace tessera::cpu
