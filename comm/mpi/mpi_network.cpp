#include <mutex>
#include <utility>

#include "comm/environment.hpp"
#include "comm/mpi/requests.hpp"
#include "comm/network.hpp"

namespace tessera::comm {
namespace {

/// Rounds start in the same order on all ranks and MPI matches in order, so all exchanges share a tag.
class DirectExchange final : public Exchange {
 public:
  DirectExchange(const Communicator& communicator, Space& space, Memory memory)
      : space_(space), memory_(memory), requests_(communicator) {}

  void start(std::span<const Message> sends, std::span<const Message> receives, Stream stream) override {
    wait_for(space_, stream);
    // MPI may advance a transfer in any call, and the heartbeat's thread has no CUDA context to do it in.
    if (memory_ == Memory::device) only_this_thread_.lock();
    for (const Message& message : receives) requests_.receive(message.bytes, message.rank, exchange_tag);
    for (const Message& message : sends) requests_.send(message.bytes, message.rank, exchange_tag);
  }

  void finish(Stream /*stream*/) override {
    requests_.complete();
    if (only_this_thread_) only_this_thread_.unlock();
  }

 private:
  Space& space_;
  Memory memory_;
  Requests requests_;
  std::unique_lock<std::recursive_mutex> only_this_thread_{mpi_mutex(), std::defer_lock};
};

/// Copies of messages in host memory.
class Staging {
 public:
  explicit Staging(Space& space) : space_(space), buffer_(space, &Space::allocate_staging) {}

  /// Earlier copies must be done or be in `stream`.
  std::span<const Message> place(std::span<const Message> messages, Stream stream) {
    std::size_t bytes = 0;
    for (const Message& message : messages) bytes += message.bytes.size();
    if (bytes > buffer_.capacity()) wait_for(space_, stream);
    std::byte* next = buffer_.reserve(bytes);
    originals_ = messages;
    copies_.clear();
    for (const Message& message : messages) {
      copies_.push_back({message.rank, {next, message.bytes.size()}});
      next += message.bytes.size();
    }
    return copies_;
  }
  void fill(Stream stream) { copy(copies_, originals_, stream); }
  void drain(Stream stream) { copy(originals_, copies_, stream); }

 private:
  void copy(std::span<const Message> targets, std::span<const Message> sources, Stream stream) {
    for (std::size_t i = 0; i < sources.size(); ++i) space_.copy(targets[i].bytes.data(), sources[i].bytes, stream);
  }

  Space& space_;
  Buffer buffer_;
  std::span<const Message> originals_;
  std::vector<Message> copies_;
};

class StagedExchange final : public Exchange {
 public:
  StagedExchange(const Communicator& communicator, Space& space)
      : outgoing_(space), incoming_(space), on_host_(communicator, space, Memory::host) {}

  void start(std::span<const Message> sends, std::span<const Message> receives, Stream stream) override {
    const auto staged_sends = outgoing_.place(sends, stream), staged_receives = incoming_.place(receives, stream);
    outgoing_.fill(stream);
    on_host_.start(staged_sends, staged_receives, stream);
  }

  void finish(Stream stream) override {
    on_host_.finish(stream);
    incoming_.drain(stream);
  }

 private:
  Staging outgoing_, incoming_;
  DirectExchange on_host_;
};

class MpiNetwork final : public Network {
 public:
  MpiNetwork(std::unique_ptr<Communicator> communicator, Space& space, Memory memory, bool staged)
      : communicator_(std::move(communicator)), space_(space), memory_(memory), staged_(staged), sums_(space) {}

  std::unique_ptr<Exchange> make_exchange() override {
    if (staged_) return std::make_unique<StagedExchange>(*communicator_, space_);
    return std::make_unique<DirectExchange>(*communicator_, space_, memory_);
  }

  /// Even a CUDA-aware MPI adds on the host, and its non-blocking reductions take no device pointers.
  void sum(std::span<std::int32_t> values, Stream stream) override {
    if (memory_ == Memory::host && !staged_) {
      sum_on_host(values);
      return;
    }
    const Message all{0, std::as_writable_bytes(values)};
    std::byte* copy = sums_.place({&all, 1}, stream).front().bytes.data();
    sums_.fill(stream);
    wait_for(space_, stream);
    sum_on_host({reinterpret_cast<std::int32_t*>(copy), values.size()});
    sums_.drain(stream);
  }

  void check_health() override {}

  std::string describe() const override {
    if (staged_) return "mpi (staged in host memory)";
    return memory_ == Memory::device ? "mpi (CUDA-aware)" : "mpi";
  }

 private:
  void sum_on_host(std::span<std::int32_t> values) const {
    for_each_piece(values, [this](std::int32_t* piece, int count) {
      collective(*communicator_, MPI_Iallreduce, MPI_IN_PLACE, piece, count, MPI_UINT32_T, MPI_SUM);
    });
  }

  std::unique_ptr<Communicator> communicator_;
  Space& space_;
  Memory memory_;
  bool staged_;
  Staging sums_;
};

}  // namespace

std::unique_ptr<Network> make_mpi_network(const World& world, Space& space, Memory memory) {
  const bool forced = integer_variable(world, "TESSERA_MPI_STAGING", 0).value_or(0) != 0;
  // With a communicator of its own, this network cannot take the messages of another transport of the same world.
  std::unique_ptr<Communicator> communicator = world.communicator().duplicate();
  const std::lock_guard lock(mpi_mutex());
  return std::make_unique<MpiNetwork>(std::move(communicator), space, memory, forced || !space.known_to_mpi());
}

}  // namespace tessera::comm
