// The Urey-Bradley term, a spring between the ends of an angle.
#pragma once

#include "core/bonded/forms/bond.hpp"

namespace tessera {

/// U = k/2 (r - length)^2. It has the bond's formula, but is no chemical bond.
struct UreyBradley {
  static constexpr std::string_view plural = "urey_bradleys";
  static constexpr TupleKind kind{"urey_bradley", 2, Connectivity::shape};
  static constexpr int tag = 4;

  using Term = Bond::Term;
  using Tuple = Bond;

  static void compile(const Term& term, TupleSink& sink) { Bond::compile(term, sink, term::urey_bradley); }
};

}  // namespace tessera
