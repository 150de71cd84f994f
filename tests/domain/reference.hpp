// Textbook energies in double precision, from the `System` itself, with forces by numerical differentiation.
#pragma once

#include <vector>

#include "tests/domain/sample.hpp"

namespace tessera::test {

double angle_between(const Double3& a, const Double3& b, const Double3& c);
double dihedral_angle(const Double3& a, const Double3& b, const Double3& c, const Double3& d);

/// The image within half of each diagonal element, which is the nearest if any is within half of the least.
Double3 nearest_image(const Cell& cell, Double3 apart);

struct Reference {
  Evaluation sums;
  std::vector<Double3> forces;             // with the sites' handed to their parents
  std::array<double, term::count> size{};  // the sum of the magnitudes of each term's parts
  double virial_size = 0;                  // likewise
};

/// With rigid water and constrained bonds to hydrogen.
Reference compute_reference(const Sample& sample);

/// Shortens the cutoff slightly until rounding cannot move a pair across it.
void keep_pairs_off_cutoff(Sample& sample);

}  // namespace tessera::test
