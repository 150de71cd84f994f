// The CPU's loop over bonded tuples.
#pragma once

#include "cpu/host.hpp"
#include "domain/tuple_forces.hpp"

namespace tessera::cpu {

class Tuples {
 public:
  explicit Tuples(Host& /*host*/) {}
  static void add_forces(const TupleScene& s, Wanted wanted);
};

}  // namespace tessera::cpu
