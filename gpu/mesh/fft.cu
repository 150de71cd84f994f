#include <stdexcept>
#include <string>

#include "gpu/mesh/fft.cuh"

namespace tessera::gpu {
namespace {

void check_fft(cufftResult result, const char* action) {
  if (result == CUFFT_SUCCESS) return;
  const std::string cause = result == CUFFT_ALLOC_FAILED ? "out of device memory" : "error " + std::to_string(result);
  throw std::runtime_error(std::string("cuFFT failed to ") + action + ": " + cause);
}

}  // namespace

Fft::Plan::Plan(const Int3& size, cufftType type) {
  check_fft(cufftPlan3d(&handle_, size.x, size.y, size.z, type), "plan the mesh's transform");
}

Fft::Plan::~Plan() { cufftDestroy(handle_); }

cufftHandle Fft::Plan::on(Stream stream) const {
  check_fft(cufftSetStream(handle_, static_cast<cudaStream_t>(stream)), "take a stream");
  return handle_;
}

Fft::Fft(const Int3& size) : forward_(size, CUFFT_R2C), backward_(size, CUFFT_C2R) {}

void Fft::forward(float* real, Complex* spectrum, Stream stream) const {
  check_fft(cufftExecR2C(forward_.on(stream), real, reinterpret_cast<cufftComplex*>(spectrum)),
            "transform the charges");
}

void Fft::backward(Complex* spectrum, float* real, Stream stream) const {
  check_fft(cufftExecC2R(backward_.on(stream), reinterpret_cast<cufftComplex*>(spectrum), real),
            "transform the potential");
}

}  // namespace tessera::gpu
