#include <array>
#include <cmath>

#include "core/hippo/tables.hpp"

namespace tessera::hippo {
namespace {

using Matrix = std::array<std::array<double, max_orders>, max_orders>;

/// Jacobi's method. Leaves the eigenvalues on the diagonal, and returns the eigenvectors as rows.
Matrix diagonalize(Matrix& a, int size) {
  constexpr int sweeps = 12;  // convergence is quadratic
  Matrix vectors{};
  for (int k = 0; k < size; ++k) vectors[k][k] = 1;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (int p = 0; p < size; ++p) {
      for (int q = p + 1; q < size; ++q) {
        const double angle = a[p][q] == 0 ? 0 : std::atan(2 * a[p][q] / (a[q][q] - a[p][p])) / 2;
        const auto rotate = [c = std::cos(angle), s = std::sin(angle)](double& x, double& y) {
          const double turned = c * x - s * y;
          y = s * x + c * y;
          x = turned;
        };
        for (int k = 0; k < size; ++k) rotate(a[k][p], a[k][q]);
        for (int k = 0; k < size; ++k) rotate(a[p][k], a[q][k]);
        for (int k = 0; k < size; ++k) rotate(vectors[p][k], vectors[q][k]);
      }
    }
  }
  return vectors;
}

}  // namespace

Extrapolation make_extrapolation(const std::vector<double>& coefficients) {
  Extrapolation result{.orders = static_cast<int>(coefficients.size())};
  std::array<double, max_orders + 1> tail{};
  for (int n = result.orders - 1; n >= 0; --n) {
    tail.at(n) = tail.at(n + 1) + coefficients[n];
    result.tail[n] = static_cast<float>(tail[n]);
  }
  const int modes = result.orders - 1;
  Matrix weights{};
  for (int l = 0; l < modes; ++l) {
    for (int m = 0; l + m < modes; ++m) weights[l][m] = tail[l + m + 1];
  }
  const Matrix vectors = diagonalize(weights, modes);
  for (int e = 0; e < modes; ++e) {
    const double root = std::sqrt(std::abs(weights[e][e]));
    result.sign[e] = weights[e][e] < 0 ? -1 : 1;
    for (int l = 0; l < modes; ++l) result.mode[e][l] = static_cast<float>(root * vectors[e][l]);
  }
  return result;
}

}  // namespace tessera::hippo
