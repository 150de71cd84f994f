// HIPPO on the GPU.
#pragma once

#include <memory>
#include <optional>

#include "domain/hippo/terms.hpp"
#include "domain/profiler.hpp"
#include "domain/store.hpp"
#include "gpu/device.cuh"
#include "gpu/pairs.cuh"

namespace tessera::gpu {

/// Borrows its arguments. `pairs` is empty without a cutoff.
std::unique_ptr<hippo::Terms> make_hippo(Device& device, const BackendSetup& setup, Store<Device>& store,
                                         Profiler<Device>& timed, const std::optional<Pairs>& pairs);

}  // namespace tessera::gpu
