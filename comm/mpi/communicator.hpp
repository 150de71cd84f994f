// The owner of an MPI communicator. Messages on different communicators never match, whatever their tags.
#pragma once

#include <mpi.h>

#include <memory>

namespace tessera::comm {

class Communicator {
 public:
  /// Takes ownership of `handle`.
  explicit Communicator(MPI_Comm handle) : handle_(handle) {}
  ~Communicator();
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  MPI_Comm handle() const { return handle_; }

  /// Collective. The same ranks, with messages of their own.
  std::unique_ptr<Communicator> duplicate() const;
  /// Collective. The ranks that give the same `colour`, which is not negative, in their present order.
  std::unique_ptr<Communicator> split(int colour) const;

 private:
  MPI_Comm handle_;
};

}  // namespace tessera::comm
