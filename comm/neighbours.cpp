#include "comm/neighbours.hpp"

#include <numeric>

#include "comm/mpi_requests.hpp"

namespace tessera {

std::vector<std::int32_t> exchange_with_neighbours(std::span<const std::int32_t> values,
                                                   std::span<const std::int64_t> sent,
                                                   std::span<const std::int64_t> received) {
  std::vector<std::int32_t> arrivals(std::reduce(received.begin(), received.end()));
  std::span<std::int32_t> room(arrivals);
  comm::Requests requests;
  for (int rank = 0; rank < std::ssize(sent); ++rank) {
    requests.receive(std::as_writable_bytes(room.first(received[rank])), rank, comm::neighbour_tag);
    requests.send(std::as_bytes(values.first(sent[rank])), rank, comm::neighbour_tag);
    room = room.subspan(received[rank]);
    values = values.subspan(sent[rank]);
  }
  requests.complete();
  return arrivals;
}

}  // namespace tessera
