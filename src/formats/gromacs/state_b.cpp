#include "src/formats/gromacs/state_b.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/numeric/units.hpp"
#include "core/system/energy.hpp"

namespace tessera::gromacs {
namespace {

using units::degree;
using Values = std::vector<double>;
using Parameters = PerturbedLaw::Parameters;

class PerturbedLine {
 public:
  PerturbedLine(const TermLine& line, std::span<const int> atoms, int function, EndParameters ends)
      : line_(line), system_(line.molecule.system), atoms_(atoms), function_(function), ends_(std::move(ends)) {}

  Values read() {
    const std::string section = section_key(line_.section);
    if (section == "bonds") return bond();
    if (section == "angles" && (function_ == 1 || function_ == 5)) return angle();
    if (section == "dihedrals") return dihedral();
    if (section == "constraints") {
      system_.perturbed_constraints.push_back({{atoms_[0], atoms_[1]}, ends_.b[0]});
      return ends_.a;
    }
    if (section == "positionrestraints" && function_ == 1) return position_restraint();
    if (section == "dihedralrestraints") {
      add(atoms_, PerturbedLaw::well, term::restraint, lambda::restraint, [](const Values& p) {
        return Parameters{p[2], (p[0] - p[1]) * degree, (p[0] + p[1]) * degree, PerturbedLaw::never_linear};
      });
      return without({2});
    }
    if (section.starts_with("anglerestraints"))
      return periodic(PerturbedLaw::of_vectors, term::restraint, lambda::restraint);
    refuse();
  }

 private:
  [[noreturn]] void refuse() const {
    line_.record.place.fail(
        fmt::format("function {} of [ {} ] cannot differ between the states A and B", function_, line_.section));
  }

  template <class Convert>
  PerturbedLaw& add(std::span<const int> atoms, PerturbedLaw::Shape shape, term::Index reported,
                    lambda::Component component, Convert convert) {
    System::PerturbedTerm term{
        static_cast<int>(atoms.size()),
        {-1, -1, -1, -1},
        {shape, line_.intermolecular ? term::restraint : reported, component, 0, {convert(ends_.a), convert(ends_.b)}}};
    std::ranges::copy(atoms, term.atoms.begin());
    for (const Parameters& p : term.law.ends) {
      const bool is_sound = shape != PerturbedLaw::well || (p[1] <= p[2] && p[2] <= p[3]);
      if (!is_sound) line_.record.place.fail("the restraint's bounds are not in order");
    }
    return system_.perturbed_terms.emplace_back(term).law;
  }

  /// From the rest value at `first`, in `unit`, and the force constant after it.
  void add_harmonic(std::span<const int> atoms, term::Index reported, std::size_t first, double unit) {
    add(atoms, PerturbedLaw::well, reported, lambda::bonded, [&](const Values& p) {
      return Parameters{p[first + 1], p[first] * unit, p[first] * unit, PerturbedLaw::never_linear};
    });
  }

  Values without(std::initializer_list<std::size_t> force_constants) {
    for (const std::size_t index : force_constants) ends_.a[index] = 0;
    return ends_.a;
  }

  Values bond() {
    if (function_ == 10) {
      add(atoms_, PerturbedLaw::well, term::restraint, lambda::restraint, [](const Values& p) {
        return Parameters{p[3], p[0], p[1], p[2]};
      });
      return without({3});
    }
    if (function_ == 3) {
      add(atoms_, PerturbedLaw::morse, term::bond, lambda::bonded, [](const Values& p) {
        return Parameters{p[0], p[1], p[2]};
      });
    } else if (function_ == 1 || function_ == 6) {
      add_harmonic(atoms_, function_ == 1 ? term::bond : term::restraint, 0, 1);
    } else {
      refuse();
    }
    return without({1});
  }

  Values angle() {
    add_harmonic(atoms_, term::angle, 0, degree);
    if (function_ == 1) return without({1});
    if (ends_.a[3] != 0 || ends_.b[3] != 0) add_harmonic(std::array{atoms_[0], atoms_[2]}, term::urey_bradley, 2, 1);
    return without({1, 3});
  }

  Values dihedral() {
    if (function_ == 1 || function_ == 4 || function_ == 9) {
      return periodic(PerturbedLaw::periodic, function_ == 4 ? term::improper : term::dihedral, lambda::bonded);
    }
    if (function_ == 2) {
      add_harmonic(atoms_, term::improper, 0, degree);
      return without({1});
    }
    if (function_ != 3 && function_ != 5) refuse();
    add(atoms_, PerturbedLaw::polynomial, term::dihedral, lambda::bonded, [&](const Values& c) {
      return function_ == 5 ? fourier_as_polynomial(c) : Parameters{c[0], c[1], c[2], c[3], c[4], c[5]};
    });
    return Values(ends_.a.size());
  }

  Values periodic(PerturbedLaw::Shape shape, term::Index reported, lambda::Component component) {
    const double multiplicity = ends_.a[2];
    if (ends_.b[2] != multiplicity) {
      line_.record.place.fail(
          "the multiplicity differs between the states A and B; write a line for each, with a force constant of zero "
          "in the other state");
    }
    // The usual reader refuses a multiplicity that is no small whole number.
    if ((ends_.a[1] != 0 || ends_.b[1] != 0) && std::abs(multiplicity) <= 100) {
      add(atoms_, shape, reported, component, [](const Values& p) {
        return Parameters{p[1], p[0] * degree};
      }).multiplicity = static_cast<int>(multiplicity);
    }
    return without({1});
  }

  /// Its energy is linear in the force constants, so it is a spring that fades and another that appears.
  Values position_restraint() {
    for (std::int8_t state = 0; const Values& k : {ends_.a, ends_.b}) {
      if (k != Values(3))
        system_.position_restraints.push_back({.atom = atoms_[0], .k = {k[0], k[1], k[2]}, .end_state = state});
      ++state;
    }
    return Values(3);
  }

  const TermLine& line_;
  System& system_;
  std::span<const int> atoms_;
  int function_;
  EndParameters ends_;
};

}  // namespace

std::vector<double> add_perturbed(const TermLine& line, std::span<const int> atoms, int function, EndParameters ends) {
  return PerturbedLine(line, atoms, function, std::move(ends)).read();
}

std::array<double, 6> fourier_as_polynomial(std::span<const double> f) {
  return {f[1] + (f[0] + f[2]) / 2, (3 * f[2] - f[0]) / 2, 4 * f[3] - f[1], -2 * f[2], -4 * f[3], 0};
}

}  // namespace tessera::gromacs
