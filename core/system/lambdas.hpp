// Where a Hamiltonian lies between the end states A and B of an alchemical change, and how it gets there.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace tessera {
namespace lambda {

/// The parts of the Hamiltonian that have a lambda of their own, in the order of the columns of dhdl.xvg.
enum Component : std::uint8_t { mass, coul, vdw, bonded, restraint, count };

inline constexpr std::array<std::string_view, count> names = {"mass", "coul", "vdw", "bonded", "restraint"};

}  // namespace lambda

/// A number for each component. As a state, 0 is A and 1 is B.
using Lambdas = std::array<double, lambda::count>;

/// A quantity in the states A and B.
using EndValues = std::array<double, 2>;

/// Exact at both ends.
constexpr double mix(const EndValues& ends, double lambda) {
  return ends[0] == ends[1] ? ends[0] : (1 - lambda) * ends[0] + lambda * ends[1];
}

/// How the Hamiltonian depends on lambda at fixed positions and velocities, in kJ/mol.
struct LambdaResponse {
  Lambdas slopes{};             // dH/dlambda
  std::vector<double> changes;  // for each state that was asked about: its H less the present one
};

/// What keeps a pair finite while one of its atoms appears or vanishes; see core/nonbonded/soft_core.hpp.
struct SoftCore {
  enum class Function : std::uint8_t { beutler, gapsys };

  Function function = Function::beutler;
  double sigma = 0.3;  // nm, for a pair that has none
  // Beutler's.
  double alpha = 0;
  int power = 1;
  bool softens_coulomb = false;  // `sigma` is then also the least of any pair
  // Gapsys's.
  double coulomb_reach = 0.3, lj_reach = 0.85;  // in nm, and in distances of the greatest attraction
};

}  // namespace tessera
