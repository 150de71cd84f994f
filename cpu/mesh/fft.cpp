#include "cpu/mesh/fft.hpp"

#include <fftw3.h>

#include <cstddef>
#include <stdexcept>

#include "cpu/executor/host.hpp"

namespace tessera::cpu {
namespace {

constexpr int bundle_lines = 16;

fftwf_complex* raw(Complex* values) { return reinterpret_cast<fftwf_complex*>(values); }

}  // namespace

void Fft::Destroy::operator()(fftwf_plan_s* plan) const { fftwf_destroy_plan(plan); }

Fft::Fft(const Int3& size) : size_(size), columns_(size.y * (size.z / 2 + 1)) {
  if (size.y % 2 != 0 || size.z % 2 != 0) throw std::logic_error("planes of an odd mesh would not be aligned");
  // Untimed planning looks only at the addresses.
  HostArray<float> real;
  HostArray<Complex> spectrum;
  real.reserve(static_cast<std::size_t>(size.y) * size.z);
  spectrum.reserve(static_cast<std::size_t>(size.x) * columns_);
  fftwf_complex* const waves = raw(spectrum.data());
  const auto lines = [&](int count, int sign) {
    return Plan(fftwf_plan_many_dft(1, &size.x, count, waves, nullptr, columns_, 1, waves, nullptr, columns_, 1, sign,
                                    FFTW_ESTIMATE));
  };
  const int last_lines = (columns_ - 1) % bundle_lines + 1;
  forward_ = {Plan(fftwf_plan_dft_r2c_2d(size.y, size.z, real.data(), waves, FFTW_ESTIMATE)),
              lines(bundle_lines, FFTW_FORWARD), lines(last_lines, FFTW_FORWARD)};
  backward_ = {Plan(fftwf_plan_dft_c2r_2d(size.y, size.z, waves, real.data(), FFTW_ESTIMATE)),
               lines(bundle_lines, FFTW_BACKWARD), lines(last_lines, FFTW_BACKWARD)};
}

void Fft::forward(float* real, Complex* spectrum, Stream /*stream*/) const {
#pragma omp parallel
  {
#pragma omp for schedule(static)
    for (std::ptrdiff_t x = 0; x < size_.x; ++x) {
      fftwf_execute_dft_r2c(forward_.plane.get(), real + x * size_.y * size_.z, raw(spectrum + x * columns_));
    }
    transform_along_x(forward_, spectrum);
  }
}

void Fft::backward(Complex* spectrum, float* real, Stream /*stream*/) const {
#pragma omp parallel
  {
    transform_along_x(backward_, spectrum);
#pragma omp for schedule(static) nowait
    for (std::ptrdiff_t x = 0; x < size_.x; ++x) {
      fftwf_execute_dft_c2r(backward_.plane.get(), raw(spectrum + x * columns_), real + x * size_.y * size_.z);
    }
  }
}

void Fft::transform_along_x(const Direction& direction, Complex* spectrum) const {
#pragma omp for schedule(static)
  for (int first = 0; first < columns_; first += bundle_lines) {
    const Plan& plan = first + bundle_lines < columns_ ? direction.bundle : direction.last_bundle;
    fftwf_execute_dft(plan.get(), raw(spectrum + first), raw(spectrum + first));
  }
}

}  // namespace tessera::cpu
