// The terms of the potential energy, and the sums that a force evaluation returns.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/exact_sum.hpp"

namespace tessera {

namespace term {
/// Indices into the sums of an evaluation: the energies, then the virial's six components.
enum Index : std::uint8_t {
  bond,
  urey_bradley,
  angle,
  dihedral,
  improper,
  cmap,
  lj,
  lj14,
  dispersion,
  coulomb,
  coulomb14,
  hippo,
  restraint,
  external,
  count,
  virial = count,
};
inline constexpr std::array<std::string_view, count> names = {
    "bond", "urey_bradley", "angle",   "dihedral",  "improper", "cmap",      "lj",
    "lj14", "dispersion",   "coulomb", "coulomb14", "hippo",    "restraint", "external"};
}  // namespace term

namespace hippo::part {
/// What `term::hippo` is the sum of.
enum Index : std::uint8_t { electrostatics, polarization, repulsion, dispersion, charge_transfer, count };
inline constexpr std::array<std::string_view, count> names = {"permanent_electrostatics", "polarization", "repulsion",
                                                              "dispersion", "charge_transfer"};
}  // namespace hippo::part

inline constexpr int evaluation_sums = term::count + Symmetric<double>::size;
using EvaluationTally = Tally<evaluation_sums>;

/// What an evaluation computes beside the forces, whose bits do not depend on it. Each level includes the one before.
enum class Wanted : std::uint8_t { forces, virial, energies };

struct Evaluation {
  std::array<double, term::count> energy{};  // kJ/mol
  Symmetric<double> virial{};  // sum of r (x) F in kJ/mol, without constraints and the dispersion correction
  std::array<double, hippo::part::count> hippo_parts{};

  double potential() const {
    double sum = 0;
    for (const double value : energy) sum += value;
    return sum;
  }
};

}  // namespace tessera
