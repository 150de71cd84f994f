#include <algorithm>

#include "comm/space.hpp"

namespace tessera::comm {
namespace {

class HostSpace final : public Space {
 public:
  Block allocate(std::size_t bytes) override { return {new std::byte[bytes], std::default_delete<std::byte[]>()}; }
  Block allocate_staging(std::size_t bytes) override { return allocate(bytes); }
  void upload(std::byte* target, std::span<const std::byte> bytes) override { std::ranges::copy(bytes, target); }
  void copy(std::byte* target, std::span<const std::byte> bytes, Stream /*stream*/) override { upload(target, bytes); }
  void wait(Stream /*stream*/) override {}
  bool known_to_mpi() const override { return true; }
};

}  // namespace

std::unique_ptr<Space> make_host_space() { return std::make_unique<HostSpace>(); }

}  // namespace tessera::comm
