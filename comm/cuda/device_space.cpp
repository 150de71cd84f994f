#include <dlfcn.h>

#include "comm/cuda_check.hpp"
#include "comm/space.hpp"

namespace tessera::comm {
namespace {

class DeviceSpace final : public Space {
 public:
  DeviceSpace() { check(cudaStreamCreateWithFlags(&uploads_, cudaStreamNonBlocking)); }
  ~DeviceSpace() override { cudaStreamDestroy(uploads_); }

  Block allocate(std::size_t bytes) override {
    void* data = nullptr;
    check(cudaMalloc(&data, bytes));
    return {static_cast<std::byte*>(data), cudaFree};
  }
  Block allocate_staging(std::size_t bytes) override {
    void* data = nullptr;
    check(cudaMallocHost(&data, bytes));
    return {static_cast<std::byte*>(data), cudaFreeHost};
  }
  void upload(std::byte* target, std::span<const std::byte> bytes) override {
    copy(target, bytes, uploads_);
    wait(uploads_);
  }
  void copy(std::byte* target, std::span<const std::byte> bytes, Stream stream) override {
    check(cudaMemcpyAsync(target, bytes.data(), bytes.size(), cudaMemcpyDefault, static_cast<cudaStream_t>(stream)));
  }
  void wait(Stream stream) override { check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream))); }
  bool known_to_mpi() const override {
    const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
    return query != nullptr && query() == 1;
  }

 private:
  cudaStream_t uploads_ = nullptr;
};

}  // namespace

std::unique_ptr<Space> make_device_space() { return std::make_unique<DeviceSpace>(); }

}  // namespace tessera::comm
