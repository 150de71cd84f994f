#include "comm/transport.hpp"

#include <numeric>
#include <utility>

#include "comm/mpi_requests.hpp"
#include "comm/space.hpp"
#include "core/error.hpp"

namespace tessera {
namespace comm {
namespace {

class LocalWindow final : public Window {
 public:
  LocalWindow(int rank, Space& space) : rank_(rank), buffer_(space) { buffer_.reserve(0); }
  void reserve(std::size_t bytes) override { buffer_.reserve(bytes); }
  std::byte* of(int rank) const override { return rank == rank_ ? buffer_.data() : nullptr; }

 private:
  int rank_;
  Buffer buffer_;
};

class MpiChannel final : public Channel {
 public:
  MpiChannel(const World& world, Space& space, Traffic& traffic, int tag)
      : world_(world),
        space_(space),
        traffic_(traffic),
        tag_(tag),
        staged_(world.size() > 1 && !space.known_to_mpi()),
        buffer_(space),
        table_(space),
        staging_(space, &Space::allocate_staging) {}

  void plan(std::span<const std::int64_t> send_bytes, std::span<const std::int64_t> receive_bytes) override {
    const int self = world_.rank();
    const auto total = [](auto sizes) { return std::reduce(sizes.begin(), sizes.end()); };
    const std::int64_t bytes = total(receive_bytes) + total(send_bytes) - send_bytes[self];
    std::byte* next = buffer_.reserve(bytes);
    if (staged_) staging_.reserve(bytes);
    bool moved = outboxes_.empty();
    outboxes_.resize(world_.size());
    receives_.clear();
    sends_.clear();
    const auto place = [&](int rank) { moved |= std::exchange(outboxes_[rank], next) != next; };
    for (int rank = 0; rank < world_.size(); next += receive_bytes[rank++]) {
      if (rank == self) place(rank);
      if (rank != self && receive_bytes[rank] > 0) receives_.push_back({rank, {next, next + receive_bytes[rank]}});
    }
    for (int rank = 0; rank < world_.size(); ++rank) {
      if (rank == self) continue;
      place(rank);
      if (send_bytes[rank] > 0) sends_.push_back({rank, {next, next + send_bytes[rank]}});
      next += send_bytes[rank];
    }
    const auto table = std::as_bytes(std::span(outboxes_));
    if (moved) space_.upload(table_.reserve(table.size()), table);
  }
  std::byte* const* outboxes() override { return reinterpret_cast<std::byte* const*>(table_.data()); }
  void start(Stream stream) override {
    if (sends_.empty() && receives_.empty()) return;
    if (staged_) {
      for (const Message& message : sends_) space_.copy(for_mpi(message).data(), message.bytes, stream);
    }
    space_.wait(stream);
    for (const Message& message : receives_) requests_.receive(for_mpi(message), message.rank, tag_);
    for (const Message& message : sends_) {
      requests_.send(for_mpi(message), message.rank, tag_);
      traffic_.bytes += std::ssize(message.bytes);
      ++traffic_.messages;
    }
  }
  const std::byte* finish(Stream stream) override {
    if (world_.size() > 1) requests_.complete();
    if (staged_) {
      for (const Message& message : receives_) space_.copy(message.bytes.data(), for_mpi(message), stream);
    }
    return buffer_.data();
  }

 private:
  struct Message {
    int rank;
    std::span<std::byte> bytes;
  };
  std::span<std::byte> for_mpi(const Message& message) const {
    if (!staged_) return message.bytes;
    return {staging_.data() + (message.bytes.data() - buffer_.data()), message.bytes.size()};
  }

  const World& world_;
  Space& space_;
  Traffic& traffic_;
  int tag_;
  bool staged_;
  Buffer buffer_, table_, staging_;
  std::vector<std::byte*> outboxes_;
  std::vector<Message> sends_, receives_;
  Requests requests_;
};

class MpiTransport final : public Transport {
 public:
  MpiTransport(const World& world, Memory memory)
      : world_(world),
        space_(memory == Memory::host ? make_host_space() : make_device_space()),
        staged_(world.size() > 1 && !space_->known_to_mpi()),
        staging_(*space_, &Space::allocate_staging) {}
  std::unique_ptr<Window> make_window() override { return std::make_unique<LocalWindow>(world_.rank(), *space_); }
  std::unique_ptr<Channel> make_channel() override {
    return std::make_unique<MpiChannel>(world_, *space_, traffic_, next_tag_++);
  }
  void sum(std::span<std::int32_t> values, Stream stream) override {
    if (world_.size() == 1 || values.empty()) return;
    const auto bytes = std::as_writable_bytes(values);
    std::byte* data = staged_ ? staging_.reserve(bytes.size()) : bytes.data();
    if (staged_) space_->copy(data, bytes, stream);
    space_->wait(stream);
    for_each_piece(std::span(reinterpret_cast<std::int32_t*>(data), values.size()), [](auto* piece, int count) {
      MPI_Allreduce(MPI_IN_PLACE, piece, count, MPI_UINT32_T, MPI_SUM, MPI_COMM_WORLD);
    });
    if (staged_) space_->copy(bytes.data(), {data, bytes.size()}, stream);
    traffic_.bytes += std::ssize(bytes);
    ++traffic_.messages;
  }
  void wait(Stream stream) override { space_->wait(stream); }
  bool recordable() const override { return world_.size() == 1; }
  Traffic traffic() const override { return traffic_; }
  std::string describe() const override { return world_.size() == 1 ? "none (one rank)" : "mpi"; }

 private:
  const World& world_;
  std::unique_ptr<Space> space_;
  bool staged_;
  Buffer staging_;
  Traffic traffic_;
  int next_tag_ = first_link_tag;
};

}  // namespace
}  // namespace comm

std::unique_ptr<Transport> make_transport(const World& world, TransportKind kind, Memory memory) {
  if (kind == TransportKind::p2p || kind == TransportKind::nccl) throw InputError("only the mpi transport is built");
  return std::make_unique<comm::MpiTransport>(world, memory);
}

}  // namespace tessera
