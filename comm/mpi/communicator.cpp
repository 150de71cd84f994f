#include "comm/mpi/communicator.hpp"

#include "comm/mpi/requests.hpp"

namespace tessera::comm {

Communicator::~Communicator() {
  const std::lock_guard lock(mpi_mutex());
  MPI_Comm_free(&handle_);
}

std::unique_ptr<Communicator> Communicator::duplicate() const {
  MPI_Comm copy = MPI_COMM_NULL;
  Requests requests(*this);
  requests.post(MPI_Comm_idup, handle_, &copy);
  requests.complete();
  return std::make_unique<Communicator>(copy);
}

std::unique_ptr<Communicator> Communicator::split(int colour) const {
  // MPI can only split in a blocking call, during which no heartbeat is sent. The barrier keeps that call short.
  collective(*this, MPI_Ibarrier);
  const std::lock_guard lock(mpi_mutex());
  const BlockingMpiCall limit("MPI_Comm_split", true);
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(handle_, colour, 0, &part);
  return std::make_unique<Communicator>(part);
}

}  // namespace tessera::comm
