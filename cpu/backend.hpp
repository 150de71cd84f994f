#pragma once

#include <memory>

#include "domain/backend.hpp"

namespace tessera::cpu {

/// Runs on OpenMP's threads. The transport must be for host memory.
std::unique_ptr<Backend> make_backend(const BackendSetup& setup);

}  // namespace tessera::cpu
