// Turns the status of a CUDA call into an exception that names the call's place.
#pragma once

#include <cuda_runtime_api.h>

#include <source_location>
#include <stdexcept>
#include <string>

namespace tessera {

inline void check(cudaError_t status, std::source_location at = std::source_location::current()) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string(at.file_name()) + ':' + std::to_string(at.line()) + ": " +
                           cudaGetErrorString(status));
}

}  // namespace tessera
