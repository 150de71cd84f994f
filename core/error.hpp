// The failures that users see. Any other exception is a failure of the machine or of one rank, and aborts the job.
#pragma once

#include <stdexcept>

namespace tessera {

/// Bad input or options: exit status 2. The message starts with "FILE:LINE: " where there is such a place.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The simulation failed: exit status 3. Every rank throws it at the same point, so none is left waiting.
class SimulationError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace tessera
