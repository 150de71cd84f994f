// The periodic dihedral.
#pragma once

#include "core/bonded/form.hpp"
#include "core/bonded/geometry.hpp"
#include "core/system/system.hpp"

namespace tessera {

/// U = k (1 + cos(periodicity phi - phase)), with phi zero for cis and signed as IUPAC does.
struct Dihedral {
  static constexpr std::string_view plural = "dihedrals";
  static constexpr TupleKind kind{"dihedral", 4, Connectivity::shape};
  static constexpr int tag = 6, max_periodicity = 36;

  struct Term {
    std::array<int, 4> atoms;
    double k, phase;
    int periodicity;
    ReportingFlag improper{};
  };

  /// U = constant + the sum of a_n cos(n phi) + b_n sin(n phi) for n = 1 .. order. Coefficients are a_1, b_1, a_2 ...
  struct alignas(16) Parameters {
    float constant;
    std::int32_t order, first_coefficient;
    std::int32_t improper;  // decides only the name under which the energy is reported
  };

  /// Merges all periodic and polynomial terms on the same atoms into one series.
  static void compile_all(const System& system, TupleSink& sink);

  /// `Series` is `Parameters`, or those of one tuple in each lane of vector packs.
  template <class Series, class Coefficient, class Real, class AddEnergy>
  TESSERA_INLINE static void forces(const Series& p, const Coefficient* coefficients, const Vec3<Real> (&x)[4],
                                    Vec3<Real> (&f)[4], AddEnergy&& add_energy) {
    const Twist<Real> twist(x[0], x[1], x[2], x[3]);
    const Coefficient* next = coefficients + p.first_coefficient;
    Turn<Real> multiple = twist.turn();
    Real energy(p.constant), slope(0), periodicity(1);
    for (int n = 0; n < p.order; ++n, next += 2) {
      const Real a = next[0], b = next[1];
      energy = mul_add(a, multiple.cos, mul_add(b, multiple.sin, energy));
      slope = mul_add(periodicity, mul_add(b, multiple.cos, -(a * multiple.sin)), slope);
      multiple = multiple + twist.turn();
      periodicity = periodicity + Real(1);
    }
    twist.forces(slope, f);
    report_either(p.improper, term::dihedral, term::improper, energy, add_energy);
  }
};

}  // namespace tessera
