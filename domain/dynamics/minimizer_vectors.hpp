// What a minimiser asks of a back end. Every member is collective, and results are the same on all ranks.
#pragma once

#include <array>
#include <cstdint>

namespace tessera {

/// Holds steps and gradients in back-end memory, and shows the minimiser only their dot products.
///
/// Vectors are in mass-weighted coordinates, sqrt(m) x, in which the constraint solvers are orthogonal projections.
/// Fixed atoms and sites have no part in them.
class MinimizerVectors {
 public:
  /// Slot n holds a step as vector 2 n, and the gradient at its end as vector 2 n + 1.
  static constexpr int slots = 8, vectors = 2 * slots;
  using PerVector = std::array<double, vectors>;

  struct Sample {
    double largest_force;      // kJ/mol/nm, less what the constraints take up
    std::int32_t atom;         // that feels it
    PerVector step, gradient;  // the dot products of the two new vectors with every vector
  };

  virtual ~MinimizerVectors() = default;

  /// Makes the present positions the base from which moves start.
  virtual void mark() = 0;
  /// Sets the direction to this sum of the vectors. Returns the most that it moves an atom, in nm.
  virtual double aim(const PerVector& weights) = 0;
  /// Sets a random direction that moves atoms by about 1 nm on each axis.
  virtual void aim_at_random() = 0;
  /// Puts the atoms at the base plus `scale` times the direction, on their constraints, except that a group which
  /// would go farther than `longest` nm stops short. Returns the farthest that an atom has gone since the last rebuild.
  /// The back end's forces are stale until it evaluates or rebuilds.
  virtual double move(double scale, double longest) = 0;
  /// Call it after each rebuild: sends every vector's entries after their atoms.
  virtual void follow_atoms() = 0;
  /// Call it after an evaluation: fills a slot with the step from the base and the gradient.
  virtual Sample sample(int slot) = 0;
};

}  // namespace tessera
