// HIPPO's nonbonded parameters as a reader gives them.
#pragma once

#include <array>
#include <vector>

#include "core/hippo/tuples.hpp"
#include "core/numeric/vec.hpp"

namespace tessera::hippo {

/// The most orders of the induced dipoles' extrapolation.
inline constexpr int max_orders = 8;
/// The most atoms without a box, where time and memory grow as their square.
inline constexpr int max_atoms_without_box = 20'000;

struct Description {
  /// The net charge is that of the System's atom.
  struct Atom {
    double core_charge;              // e
    double alpha;                    // the decay rate of the valence density, in 1/nm
    double polarizability;           // nm^3
    double dispersion;               // (kJ/mol)^(1/2) nm^3
    double repulsion;                // (kJ/mol nm)^(1/2) / e
    double repulsion_charge, zeta;   // e, and the decay rate in 1/nm
    double transfer, transfer_rate;  // kJ/mol and 1/nm
    Double3 dipole;                  // e nm, in the local frame
    Symmetric<double> quadrupole;    // e nm^2, likewise; traceless, and a third of Buckingham's
    LocalFrame::Shape shape;
    std::array<int, LocalFrame::arity> frame;
  };
  struct Exception {
    std::array<int, 2> atoms;
    ScaledPair::Parameters scales;
  };
  /// A beta of zero leaves both to the tolerance.
  struct Ewald {
    double beta = 0;  // 1/nm
    Int3 mesh{};
  };

  std::vector<Atom> atoms;
  std::vector<Exception> exceptions;  // each pair once. They are also the System's exclusions.
  std::vector<double> coefficients;   // of the extrapolation
  double cutoff = 0;                  // nm; the one that the Ewald settings go with
  Ewald electrostatic, dispersion;
  double tolerance = 0;  // OpenMM's ewaldErrorTolerance
};

}  // namespace tessera::hippo
