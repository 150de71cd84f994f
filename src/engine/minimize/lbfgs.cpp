#include "src/engine/minimize/lbfgs.hpp"

#include <algorithm>
#include <cmath>

namespace tessera {
namespace {

void add_multiple(Lbfgs::Weights& sum, double factor, const Lbfgs::Weights& term) {
  for (int v = 0; v < MinimizerVectors::vectors; ++v) sum[v] += factor * term[v];
}

}  // namespace

void Lbfgs::note_trial(const MinimizerVectors::Sample& sample) {
  const int s = step(trial_slot()), g = gradient(trial_slot());
  for (int v = 0; v < MinimizerVectors::vectors; ++v) {
    products_[s][v] = products_[v][s] = sample.step[v];
    products_[g][v] = products_[v][g] = sample.gradient[v];
  }
}

void Lbfgs::accept_trial() {
  base_ = trial_slot();
  const auto [s, y] = pair_at(base_);
  const bool convex = dot(y, y) > 0 && dot(s, y) > 1e-6 * std::sqrt(dot(s, s) * dot(y, y));
  // The oldest pair needs the gradient before it, and the trial needs a slot too.
  pairs_ = convex ? std::min(pairs_ + 1, MinimizerVectors::slots - 2) : 0;
}

Lbfgs::Weights Lbfgs::direction(double compliance) const {
  Weights q{}, result{};
  q[gradient(base_)] = -1;
  std::array<double, MinimizerVectors::slots> alpha{};
  for (int age = 0; age < pairs_; ++age) {
    const auto [s, y] = pair_at(before(base_, age));
    alpha[age] = dot(s, q) / dot(s, y);
    add_multiple(q, -alpha[age], y);
    if (age == 0) compliance = dot(s, y) / dot(y, y);
  }
  add_multiple(result, compliance, q);
  for (int age = pairs_ - 1; age >= 0; --age) {
    const auto [s, y] = pair_at(before(base_, age));
    add_multiple(result, alpha[age] - dot(y, result) / dot(s, y), s);
  }
  return result;
}

Lbfgs::Pair Lbfgs::pair_at(int slot) {
  Pair pair;
  pair.s[step(slot)] = pair.y[gradient(slot)] = 1;
  pair.y[gradient(before(slot))] = -1;
  return pair;
}

double Lbfgs::dot(const Weights& a, const Weights& b) const {
  double sum = 0;
  for (int i = 0; i < MinimizerVectors::vectors; ++i) {
    for (int j = 0; j < MinimizerVectors::vectors; ++j) sum += a[i] * products_[i][j] * b[j];
  }
  return sum;
}

}  // namespace tessera
