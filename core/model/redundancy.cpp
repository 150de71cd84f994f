#include "core/model/redundancy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/error.hpp"
#include "core/model/compile/stages.hpp"

namespace tessera::compile {
namespace {

using Constraints = std::span<const System::Constraint>;

int member_of(std::span<const int> atoms, int atom) {
  return static_cast<int>(std::ranges::find(atoms, atom) - atoms.begin());
}

/// Points with no symmetry among them.
Double3 general_position(int member) {
  const double n = member + 1;
  return {std::sin(1.1 * n * n), std::sin(2.3 * n * n + 1), std::sin(3.7 * n * n + 2)};
}

/// The rank of the constraints' gradients, by Gram-Schmidt. It is the same at almost all positions.
int count_independent(std::span<const int> atoms, Constraints constraints, std::span<const double> masses) {
  using Gradient = std::array<Double3, max_group_atoms>;
  const auto inner = [](const Gradient& a, const Gradient& b) {
    double sum = 0;
    for (std::size_t k = 0; k < a.size(); ++k) sum += dot(a[k], b[k]);
    return sum;
  };
  std::vector<Gradient> basis;
  for (const System::Constraint& constraint : constraints) {
    const int a = member_of(atoms, constraint.atoms[0]), b = member_of(atoms, constraint.atoms[1]);
    Gradient gradient{};
    if (masses[atoms[a]] > 0) gradient[a] = general_position(a) - general_position(b);
    if (masses[atoms[b]] > 0) gradient[b] = general_position(b) - general_position(a);
    for (const Gradient& earlier : basis) {
      const double share = inner(gradient, earlier) / inner(earlier, earlier);
      for (std::size_t k = 0; k < gradient.size(); ++k) gradient[k] = gradient[k] - share * earlier[k];
    }
    if (inner(gradient, gradient) > 1e-16) basis.push_back(gradient);
  }
  return static_cast<int>(basis.size());
}

/// Squared lengths by pair of members, and zero where there is no constraint.
using Squares = std::array<std::array<double, max_group_atoms>, max_group_atoms>;

/// Whether all six distances of four members are fixed, and put them in one plane. Five then determine the sixth.
bool is_flat(const Squares& squares, int a, int b, int c, int d) {
  const double ab = squares[a][b], ac = squares[a][c], ad = squares[a][d];
  const double bc = squares[b][c], bd = squares[b][d], cd = squares[c][d];
  if (std::min({ab, ac, ad, bc, bd, cd}) == 0) return false;
  // The determinant of the dot products of the edges from `a` is the square of their triple product.
  const double u = (ab + ac - bc) / 2, v = (ab + ad - bd) / 2, w = (ac + ad - cd) / 2;
  const double determinant = ab * ac * ad + 2 * u * v * w - ab * w * w - ac * v * v - ad * u * u;
  return std::abs(determinant) < 1e-3 * ab * ac * ad;
}

void refuse_flat_tetrahedra(const System& system, std::span<const int> atoms, Constraints constraints) {
  Squares squares{};
  for (const auto& [pair, length] : constraints) {
    const int a = member_of(atoms, pair[0]), b = member_of(atoms, pair[1]);
    squares[a][b] = squares[b][a] = length * length;
  }
  for (int d = 3; d < std::ssize(atoms); ++d) {
    for (int c = 2; c < d; ++c) {
      for (int b = 1; b < c; ++b) {
        for (int a = 0; a < b; ++a) {
          if (!is_flat(squares, a, b, c, d)) continue;
          throw InputError(fmt::format(
              "the constraints between {} are redundant: in one plane, five distances determine the sixth. Make one "
              "of the atoms a virtual site, or replace a constraint by an improper dihedral",
              describe_atoms(system, std::array{atoms[a], atoms[b], atoms[c], atoms[d]})));
        }
      }
    }
  }
}

}  // namespace

void refuse_redundant_constraints(const System& system, std::span<const int> atoms, Constraints constraints,
                                  std::span<const double> masses) {
  if (constraints.size() <= 3) return;
  if (const int independent = count_independent(atoms, constraints, masses); independent < std::ssize(constraints)) {
    throw InputError(fmt::format(
        "the {} constraints between {} are redundant: {} of them already determine the others. Remove {} from the "
        "topology",
        constraints.size(), describe_atoms(system, atoms), independent, std::ssize(constraints) - independent));
  }
  refuse_flat_tetrahedra(system, atoms, constraints);
}

}  // namespace tessera::compile
