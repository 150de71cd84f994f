// The dihedral of Ryckaert and Bellemans.
#pragma once

#include "core/bonded/forms/dihedral.hpp"

namespace tessera {

/// U = sum of c[n] cos^n(phi - pi).
struct PolynomialDihedral {
  static constexpr std::string_view plural = Dihedral::plural;
  static constexpr TupleKind kind{"polynomial_dihedral", 4, Connectivity::shape};
  static constexpr int tag = 7;

  struct Term {
    std::array<int, 4> atoms;
    std::array<double, 6> c;
  };

  using Tuple = Dihedral;

  /// Periodic terms take these along, if there are any.
  static void compile_all(const System& system, TupleSink& sink) {
    if (system.terms.of<Dihedral>().empty()) Dihedral::compile_all(system, sink);
  }
};

}  // namespace tessera
