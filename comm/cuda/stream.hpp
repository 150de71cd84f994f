// The streams and events that transports own.
#pragma once

#include <memory>

#include "comm/cuda_check.hpp"
#include "comm/transport.hpp"

namespace tessera::comm {

struct DestroyInCuda {
  void operator()(cudaStream_t stream) const noexcept { cudaStreamDestroy(stream); }
  void operator()(cudaEvent_t event) const noexcept { cudaEventDestroy(event); }
};
using OwnedStream = std::unique_ptr<CUstream_st, DestroyInCuda>;
using OwnedEvent = std::unique_ptr<CUevent_st, DestroyInCuda>;

inline cudaStream_t as_cuda(Stream stream) { return static_cast<cudaStream_t>(stream); }

inline OwnedStream make_urgent_stream() {
  int least = 0, greatest = 0;
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, greatest));
  return OwnedStream(stream);
}

inline OwnedEvent make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return OwnedEvent(event);
}

}  // namespace tessera::comm
