// PLUMED's input as one replica reads it.
#pragma once

#include <string>

#include "src/formats/source.hpp"

namespace tessera {

/// A file in memory with the user's input, in which {replica} has become the number. It also makes PLUMED name its
/// files as it does under other programs' replicas, so that COLVAR becomes COLVAR.7.
class ReplicaInput {
 public:
  /// Throws InputError if the input needs replicas that are MPI ranks of PLUMED's own.
  ReplicaInput(const Source& source, int replica);
  ~ReplicaInput();
  ReplicaInput(const ReplicaInput&) = delete;
  ReplicaInput& operator=(const ReplicaInput&) = delete;

  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

}  // namespace tessera
