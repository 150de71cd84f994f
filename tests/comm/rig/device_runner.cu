#include "comm/cuda/stream.hpp"
#include "tests/comm/rig/jobs.hpp"

namespace tessera::transport_test {
namespace {

using comm::as_cuda;

template <class Body>
__global__ void job_kernel(Body body, int count) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < count) body(i);
}

struct Launch {
  int count;
  cudaStream_t stream;
  template <class Body>
  void operator()(const Body& body) const {
    constexpr int block_size = 256;
    job_kernel<<<(count - 1) / block_size + 1, block_size, 0, stream>>>(body, count);
    check(cudaGetLastError());
  }
};

class DeviceRunner final : public Runner {
 public:
  Stream stream(int lane) override { return streams_[lane].get(); }

  void run(const Job& job, int count, Stream stream) override {
    if (count > 0) std::visit(Launch{count, as_cuda(stream)}, job);
  }

  void replay(int times, Stream stream, const std::function<void()>& work) override {
    check(cudaStreamBeginCapture(as_cuda(stream), cudaStreamCaptureModeThreadLocal));
    work();
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(as_cuda(stream), &graph));
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    for (int i = 0; i < times; ++i) check(cudaGraphLaunch(executable, as_cuda(stream)));
    check(cudaStreamSynchronize(as_cuda(stream)));
    check(cudaGraphExecDestroy(executable));
    check(cudaGraphDestroy(graph));
  }

 private:
  comm::OwnedStream streams_[2] = {comm::make_urgent_stream(), comm::make_urgent_stream()};
};

}  // namespace

std::unique_ptr<Runner> make_device_runner() { return std::make_unique<DeviceRunner>(); }

}  // namespace tessera::transport_test
