// The CUDA back end's entry points. A build without CUDA has them too, and finds no device.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "domain/backend.hpp"

namespace tessera::gpu {

struct DeviceInfo {
  std::string name, bus_id;
  int compute_capability;  // 90 for 9.0
  std::int64_t bytes;
};

struct Devices {
  std::vector<DeviceInfo> visible;
  std::string why_none;
};

Devices find_devices();

/// Makes a visible device current for this rank. Call it before making a transport for device memory.
void use_device(int index);

std::unique_ptr<Backend> make_backend(const BackendSetup& setup);

}  // namespace tessera::gpu
