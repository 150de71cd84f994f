// The memory of L-BFGS (Nocedal, Math. Comput. 35, 773, 1980), kept as the dot products of a back end's vectors.
#pragma once

#include <array>

#include "domain/dynamics/minimizer_vectors.hpp"

namespace tessera {

/// The base is the last point that was accepted, and the trial point is the one under test. The back end keeps a step
/// and a gradient for each in a ring of slots: the trial point's slot follows the base's, which follows those of
/// earlier bases. A vector is given by its weights in the sum of all those steps and gradients.
class Lbfgs {
 public:
  using Weights = MinimizerVectors::PerVector;

  int trial_slot() const { return (base_ + 1) % MinimizerVectors::slots; }
  void note_trial(const MinimizerVectors::Sample& sample);
  /// The energy's slope along the trial step, per whole step, where it starts and where it ends.
  double slope_at_base() const { return products_[step(trial_slot())][gradient(base_)]; }
  double slope_at_trial() const { return products_[step(trial_slot())][gradient(trial_slot())]; }

  /// Makes the trial point the base, and learns from the step if the energy curves upwards along it.
  void accept_trial();
  void forget() { pairs_ = 0; }
  bool is_empty() const { return pairs_ == 0; }

  /// The quasi-Newton step from the base. Without any memory it is the gradient times -`compliance`, in ps^2.
  Weights direction(double compliance) const;

 private:
  static int step(int slot) { return 2 * slot; }
  static int gradient(int slot) { return 2 * slot + 1; }
  static int before(int slot, int count = 1) {
    return (slot + MinimizerVectors::slots - count) % MinimizerVectors::slots;
  }

  /// The step that ended in a slot, and the gradient's change over it.
  struct Pair {
    Weights s{}, y{};
  };
  static Pair pair_at(int slot);
  double dot(const Weights& a, const Weights& b) const;

  std::array<Weights, MinimizerVectors::vectors> products_{};
  int base_ = 0, pairs_ = 0;
};

}  // namespace tessera
