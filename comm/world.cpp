#include "comm/world.hpp"

#include <mpi.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "comm/mpi/requests.hpp"
#include "comm/mpi/watchdog.hpp"
#include "comm/operation_log.hpp"
#include "comm/process.hpp"

namespace tessera {
namespace {

using comm::for_each_piece;

template <class... Arguments>
void counted_collective(const comm::Communicator& communicator, Arguments... arguments) {
  OperationLog::count(Operation::collective);
  comm::collective(communicator, arguments...);
}

}  // namespace

World::World() = default;
World::~World() = default;

World::World(std::unique_ptr<comm::Communicator> communicator, JobPlace placement)
    : communicator_(std::move(communicator)), placement_(placement) {
  if (!communicator_) return;
  const std::lock_guard lock(comm::mpi_mutex());
  MPI_Comm_rank(communicator_->handle(), &rank_);
  MPI_Comm_size(communicator_->handle(), &size_);
}

World World::split(int colour) const {
  if (reduce(colour, Reduction::min) < 0) throw std::invalid_argument("a world cannot be split by a negative colour");
  return {size_ > 1 ? communicator_->split(colour) : nullptr, placement_};
}

void World::barrier() const {
  if (size_ > 1) counted_collective(*communicator_, MPI_Ibarrier);
}

void World::reduce(std::span<std::int64_t> values, Reduction how) const {
  if (size_ == 1) return;
  MPI_Datatype type = how == Reduction::sum ? MPI_UINT64_T : MPI_INT64_T;
  MPI_Op operation = how == Reduction::min ? MPI_MIN : MPI_MAX;
  if (how == Reduction::sum) operation = MPI_SUM;
  for_each_piece(values, [&](auto* data, int count) {
    counted_collective(*communicator_, MPI_Iallreduce, MPI_IN_PLACE, data, count, type, operation);
  });
}

std::vector<std::int64_t> World::all_to_all(std::span<const std::int64_t> values) const {
  std::vector<std::int64_t> received(values.begin(), values.end());
  if (size_ == 1 || values.empty()) return received;
  const int each = static_cast<int>(values.size() / size_);
  counted_collective(*communicator_, MPI_Ialltoall, values.data(), each, MPI_INT64_T, received.data(), each,
                     MPI_INT64_T);
  return received;
}

void World::broadcast_bytes(std::span<std::byte> bytes, int from) const {
  if (size_ == 1) return;
  for_each_piece(bytes, [&](auto* data, int count) {
    counted_collective(*communicator_, MPI_Ibcast, data, count, MPI_BYTE, from);
  });
}

void World::broadcast(std::string& text, int from) const {
  std::size_t length = text.size();
  broadcast(std::span(&length, 1), from);
  text.resize(length);
  broadcast(std::span<char>(text), from);
}

std::vector<std::vector<std::byte>> World::gather_bytes(std::span<const std::byte> bytes) const {
  if (size_ == 1) return {{bytes.begin(), bytes.end()}};
  const std::vector<std::size_t> sizes = all_gather(bytes.size());
  std::vector<std::vector<std::byte>> all;
  comm::Requests requests(*communicator_);
  if (is_root()) {
    all.resize(size_);
    all[0].assign(bytes.begin(), bytes.end());
    for (int from = 1; from < size_; ++from) {
      all[from].resize(sizes[from]);
      requests.receive(all[from], from, comm::gather_tag);
    }
  } else {
    requests.send(bytes, 0, comm::gather_tag);
  }
  requests.complete();
  return all;
}

void World::all_gather_bytes(std::span<const std::byte> mine, std::span<std::byte> all) const {
  if (size_ == 1) {
    std::ranges::copy(mine, all.begin());
    return;
  }
  const int each = static_cast<int>(mine.size());
  counted_collective(*communicator_, MPI_Iallgather, mine.data(), each, MPI_BYTE, all.data(), each, MPI_BYTE);
}

std::vector<std::string> World::all_gather(const std::string& text) const {
  const std::vector<std::size_t> lengths = all_gather(text.size());
  const std::size_t longest = std::ranges::max(lengths);
  std::string mine = text, padded(longest * size_, ' ');
  mine.resize(longest);
  all_gather_bytes(std::as_bytes(std::span(mine)), std::as_writable_bytes(std::span(padded)));
  std::vector<std::string> all(size_);
  for (int from = 0; from < size_; ++from) all[from] = padded.substr(from * longest, lengths[from]);
  return all;
}

std::vector<std::int32_t> World::exchange_with_neighbours(std::span<const std::int32_t> values,
                                                          std::span<const std::int64_t> sent,
                                                          std::span<const std::int64_t> received) const {
  if (size_ == 1) return {values.begin(), values.end()};
  OperationLog::count(Operation::exchange);
  std::vector<std::int32_t> arrivals(std::reduce(received.begin(), received.end()));
  std::span<std::int32_t> room(arrivals);
  comm::Requests requests(*communicator_);
  for (int rank = 0; rank < size_; ++rank) {
    requests.receive(std::as_writable_bytes(room.first(received[rank])), rank, comm::neighbour_tag);
    requests.send(std::as_bytes(values.first(sent[rank])), rank, comm::neighbour_tag);
    room = room.subspan(received[rank]);
    values = values.subspan(sent[rank]);
  }
  requests.complete();
  return arrivals;
}

void World::abort(int status) const { Process::abort(status); }

}  // namespace tessera
