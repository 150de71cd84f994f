// Owns what the convolution of a small mesh needs on the device, and launches it.
#pragma once

#include <array>

#include "core/numeric/vec.hpp"
#include "gpu/executor/device.cuh"

namespace tessera::gpu {

class SmallMesh {
 public:
  static bool serves(const Device& device, const Int3& size);
  SmallMesh(Device& device, const Int3& size);

  /// Turns the charges into the potential, and clears them. `spectrum` is scratch that starts as zeros. If `keep` is
  /// set, returns the spectrum of the charges.
  const Complex* convolve(std::int32_t* charge, float charge_per_quantum, const float* factor, Complex* spectrum,
                          float* potential, bool keep);

 private:
  Device& device_;
  Int3 size_;
  std::array<DeviceArray<Complex>, 3> twiddles_;
  DeviceArray<Complex> kept_;
};

}  // namespace tessera::gpu
