#pragma once

#include <memory>
#include <string>

#include "domain/backend.hpp"

namespace tessera::cpu {

/// Runs on OpenMP's threads. The transport must be for host memory.
std::unique_ptr<Backend> make_backend(const BackendSetup& setup);

/// The vector instructions that this processor will use, such as "AVX2".
std::string instruction_set();

}  // namespace tessera::cpu
