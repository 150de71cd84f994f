// Seeded scenes for the pair kernels, and their forces by brute force.
#pragma once

#include <cstdint>
#include <vector>

#include "core/system/settings.hpp"
#include "domain/atoms/force_inputs.hpp"

namespace tessera::test {

struct PairRecipe {
  Cell cell{3.7, 0, 3.8, 0, 0, 3.9};
  Int3 patches{3, 3, 3};
  Int3 lattice{10, 10, 10};  // atoms start near its points
  double filled = 1;         // the fraction of each edge that the lattice covers
  double size = 1;           // scales the LJ diameters
  int lj_types = 5;
  Interactions interactions;
  std::vector<double> chi{315.0 / 128, -1260.0 / 128, 1890.0 / 128, -1260.0 / 128, 315.0 / 128};
};

/// By global index, in kJ/mol and nm.
struct PairResult {
  std::vector<Double3> forces;
  double lj = 0, coulomb = 0;
  Symmetric<double> virial{};

  bool operator==(const PairResult& other) const;
};

/// With what a float computation may differ by.
struct PairReference : PairResult {
  std::vector<double> force_error;
  double lj_error = 0, coulomb_error = 0, virial_error = 0;
};

class PairSample {
 public:
  explicit PairSample(PairRecipe recipe);

  PairModel model() const;
  /// Stores the patches in an order drawn from the seed, with the first `owned` of them owned.
  ForceInputs arrange(unsigned seed, int owned);
  ForceInputs arrange() { return arrange(0, recipe_.patches.x * recipe_.patches.y * recipe_.patches.z); }
  /// Moves each atom by less than half the list buffer, as steps between rebuilds do.
  void drift();
  /// For use before `arrange`.
  void place(int id, const Double3& nm);

  /// Returns and clears what was added to the inputs.
  PairResult take_result();
  /// Visits only the pairs of every `stride`th atom; the energies and the virial need a stride of one.
  PairReference brute_force(int stride = 1) const;

 private:
  struct Atom {
    Fraction at_rebuild, position;
    int patch;
  };

  void add_pair(int i, int j, const Double3& apart, bool masked, PairReference& sum) const;
  bool is_masked(int i, int j) const;
  double lj_energy(int i, int j, double r) const;
  double screen(double r) const;

  PairRecipe recipe_;
  CellMatrices matrices_;
  std::vector<Atom> atoms_;       // by global index
  std::vector<Species> species_;  // likewise
  std::vector<std::int32_t> exclusion_offsets_;
  std::vector<double> c6_, c12_;
  std::vector<LjPair> lj_;

  std::vector<Patch> patches_;
  std::vector<std::int32_t> first_atom_;
  std::vector<Particle> particles_;
  std::vector<Identity> identities_;
  std::vector<NarrowForce> narrow_;
  std::vector<Long3> wide_;
  std::vector<ExactSum> sums_;
};

}  // namespace tessera::test
