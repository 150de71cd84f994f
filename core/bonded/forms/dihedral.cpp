#include "core/bonded/forms/dihedral.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/bonded/forms/polynomial_dihedral.hpp"
#include "core/error.hpp"
#include "core/numeric/graph.hpp"

namespace tessera {
namespace {

/// The sum of the periodic terms on four atoms.
class FourierSeries {
 public:
  void clear() {
    constant_ = 0;
    terms_.clear();
  }

  void add(const Dihedral::Term& dihedral) {
    constant_ += dihedral.k;
    const double phase = dihedral.periodicity < 0 ? -dihedral.phase : dihedral.phase;
    add(std::abs(dihedral.periodicity), dihedral.k * std::cos(phase), dihedral.k * std::sin(phase));
  }

  /// cos^n(phi - pi) = (-1/2)^n times the sum over m of (n choose m) cos((n - 2m) phi).
  void add(const PolynomialDihedral::Term& dihedral) {
    for (int n = 0; n < std::ssize(dihedral.c); ++n) {
      double weight = dihedral.c[n] * std::ldexp(n % 2 == 0 ? 1 : -1, -n);
      for (int m = 0; m <= n; ++m) {
        add(std::abs(n - 2 * m), weight, 0);
        weight = weight * (n - m) / (m + 1);
      }
    }
  }

  float constant() const { return narrow(constant_); }

  /// Up to the last order that is not zero.
  void round_into(std::vector<float>& coefficients) const {
    coefficients.clear();
    for (const double value : terms_) coefficients.push_back(narrow(value));
    while (!coefficients.empty() && coefficients.end()[-1] == 0 && coefficients.end()[-2] == 0) {
      coefficients.resize(coefficients.size() - 2);
    }
  }

 private:
  void add(std::size_t periodicity, double cosine, double sine) {
    if (periodicity == 0) {
      constant_ += cosine;
      return;
    }
    terms_.resize(std::max(terms_.size(), 2 * periodicity));
    terms_[2 * periodicity - 2] += cosine;
    terms_[2 * periodicity - 1] += sine;
  }

  double constant_ = 0;
  std::vector<double> terms_;
};

struct TorsionTerm {
  std::array<int, 4> atoms;  // in the lesser of their two directions, which have the same angle
  bool improper;
  int index;  // into the periodic dihedrals, followed by the polynomial ones

  auto operator<=>(const TorsionTerm&) const = default;
};

compile::Buckets<TorsionTerm> torsions_by_first_atom(const System& system) {
  for (const Dihedral::Term& dihedral : system.terms.of<Dihedral>()) {
    if (dihedral.periodicity >= -Dihedral::max_periodicity && dihedral.periodicity <= Dihedral::max_periodicity)
      continue;
    throw InputError(fmt::format("the dihedral of {} has periodicity {}, and the limit is {}",
                                 describe_atoms(system, dihedral.atoms), dihedral.periodicity,
                                 Dihedral::max_periodicity));
  }
  return {system.atoms.size(), [&](auto put) {
            int index = 0;
            const auto add = [&](const std::array<int, 4>& atoms, bool improper) {
              const std::array<int, 4> ordered = std::min(atoms, {atoms[3], atoms[2], atoms[1], atoms[0]});
              put(ordered[0], {ordered, improper, index++});
            };
            for (const Dihedral::Term& dihedral : system.terms.of<Dihedral>()) add(dihedral.atoms, dihedral.improper);
            for (const PolynomialDihedral::Term& dihedral : system.terms.of<PolynomialDihedral>())
              add(dihedral.atoms, false);
          }};
}

}  // namespace

void Dihedral::compile_all(const System& system, TupleSink& sink) {
  const std::vector<Term>& periodic = system.terms.of<Dihedral>();
  const std::vector<PolynomialDihedral::Term>& polynomial = system.terms.of<PolynomialDihedral>();
  compile::Buckets<TorsionTerm> torsions = torsions_by_first_atom(system);
  for (int atom = 0; atom < std::ssize(system.atoms); ++atom) std::ranges::sort(torsions[atom]);
  const std::vector<TorsionTerm>& terms = torsions.all();

  FourierSeries series;
  std::vector<float> coefficients;
  for (auto next = terms.begin(); next != terms.end();) {
    const TorsionTerm& first = *next;
    series.clear();
    for (; next != terms.end() && next->atoms == first.atoms && next->improper == first.improper; ++next) {
      if (next->index < std::ssize(periodic)) {
        series.add(periodic[next->index]);
      } else {
        series.add(polynomial[next->index - periodic.size()]);
      }
    }
    series.round_into(coefficients);
    if (coefficients.empty() && series.constant() == 0) continue;
    const auto order = static_cast<std::int32_t>(coefficients.size() / 2);
    sink.add<Dihedral>(first.atoms,
                       {series.constant(), order, sink.add_coefficients(coefficients), first.improper ? 1 : 0},
                       {first.improper ? term::improper : term::dihedral});
  }
}

}  // namespace tessera
