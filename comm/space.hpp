// The memory that a transport works in. All that differs between host and device is behind this interface.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "comm/transport.hpp"

namespace tessera::comm {

/// An allocation or a mapping, aligned to 16 bytes or more.
using Block = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

class Space {
 public:
  virtual ~Space() = default;
  virtual Block allocate(std::size_t bytes) = 0;
  /// Host memory that `copy` reaches quickly.
  virtual Block allocate_staging(std::size_t bytes) = 0;
  /// Done on return, and does not wait for any stream.
  virtual void upload(std::byte* target, std::span<const std::byte> bytes) = 0;
  /// In stream order, from or to staging memory.
  virtual void copy(std::byte* target, std::span<const std::byte> bytes, Stream stream) = 0;
  virtual void wait(Stream stream) = 0;
  /// Whether MPI takes pointers to this memory.
  virtual bool known_to_mpi() const = 0;
};

std::unique_ptr<Space> make_host_space();
std::unique_ptr<Space> make_device_space();

/// Leaves room, so that sizes that drift seldom allocate.
constexpr std::size_t with_headroom(std::size_t bytes) { return (bytes + bytes / 4 + 256) / 256 * 256; }

/// Memory that loses its contents when it grows.
class Buffer {
 public:
  explicit Buffer(Space& space, Block (Space::*allocate)(std::size_t) = &Space::allocate)
      : space_(space), allocate_(allocate) {}
  std::byte* reserve(std::size_t bytes) {
    if (!block_ || bytes > capacity_) {
      block_.reset();
      capacity_ = with_headroom(bytes);
      block_ = (space_.*allocate_)(capacity_);
    }
    return data();
  }
  std::byte* data() const { return block_.get(); }

 private:
  Space& space_;
  Block (Space::*allocate_)(std::size_t);
  Block block_;
  std::size_t capacity_ = 0;
};

}  // namespace tessera::comm
