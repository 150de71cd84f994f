// Turns the system's bonded terms into tuples and parameter tables.
#include <fmt/format.h>

#include <cmath>
#include <cstdlib>

#include "core/error.hpp"
#include "core/model/interner.hpp"
#include "core/model/stages.hpp"
#include "core/model/tuple_writer.hpp"
#include "core/units.hpp"

namespace tessera::compile {
namespace {

HarmonicAngle harmonic(double k, double rest) { return {narrow(k), narrow(std::cos(rest)), narrow(std::sin(rest)), 0}; }

void add_bonds(const System& system, const Rigidity& rigidity, Model& model) {
  TupleWriter<Bond> writer(model);
  const auto add = [&](const System::Bond& bond, term::Index reported) {
    if (bond.k == 0) return;
    const float length = narrow(bond.length);
    writer.add(bond.atoms, {narrow(bond.k), length, narrow(bond.length - length), reported == term::bond ? 0 : 1});
    model.has_term[reported] = true;
  };
  for (std::size_t k = 0; k < system.bonds.size(); ++k) {
    if (!rigidity.bond_is_rigid[k]) add(system.bonds[k], term::bond);
  }
  for (const System::Bond& bond : system.urey_bradleys) {
    if (!rigidity.within_rigid_water(bond.atoms)) add(bond, term::urey_bradley);
  }
  writer.finish();
}

template <class Kind, class Term>
void add_harmonic_angles(const std::vector<Term>& terms, term::Index reported, const Rigidity& rigidity, Model& model) {
  TupleWriter<Kind> writer(model);
  for (const Term& angle : terms) {
    if (angle.k == 0 || rigidity.within_rigid_water(angle.atoms)) continue;
    writer.add(angle.atoms, {harmonic(angle.k, angle.angle)});
    model.has_term[reported] = true;
  }
  writer.finish();
}

/// The sum of the periodic terms on four atoms.
class FourierSeries {
 public:
  void clear() {
    constant_ = 0;
    terms_.clear();
  }

  void add(const System::Dihedral& dihedral) {
    constant_ += dihedral.k;
    const double phase = dihedral.periodicity < 0 ? -dihedral.phase : dihedral.phase;
    add(std::abs(dihedral.periodicity), dihedral.k * std::cos(phase), dihedral.k * std::sin(phase));
  }

  /// cos^n(phi - pi) = (-1/2)^n times the sum over m of (n choose m) cos((n - 2m) phi).
  void add(const System::PolynomialDihedral& dihedral) {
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

Buckets<TorsionTerm> torsions_by_first_atom(const System& system) {
  for (const System::Dihedral& dihedral : system.dihedrals) {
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
            for (const System::Dihedral& dihedral : system.dihedrals) add(dihedral.atoms, dihedral.improper);
            for (const System::PolynomialDihedral& dihedral : system.polynomial_dihedrals) add(dihedral.atoms, false);
          }};
}

void add_dihedrals(const System& system, Model& model) {
  Buckets<TorsionTerm> torsions = torsions_by_first_atom(system);
  for (int atom = 0; atom < model.atoms(); ++atom) std::ranges::sort(torsions[atom]);
  const std::vector<TorsionTerm>& terms = torsions.all();

  TupleWriter<Dihedral> writer(model);
  Interner distinct;
  FourierSeries series;
  std::vector<float> coefficients;
  for (auto next = terms.begin(); next != terms.end();) {
    const TorsionTerm& first = *next;
    series.clear();
    for (; next != terms.end() && next->atoms == first.atoms && next->improper == first.improper; ++next) {
      if (next->index < std::ssize(system.dihedrals)) {
        series.add(system.dihedrals[next->index]);
      } else {
        series.add(system.polynomial_dihedrals[next->index - system.dihedrals.size()]);
      }
    }
    series.round_into(coefficients);
    if (coefficients.empty() && series.constant() == 0) continue;
    const int start =
        distinct.add_all(coefficients).index([&] { return append_all(model.coefficients, coefficients); });
    const auto order = static_cast<std::int32_t>(coefficients.size() / 2);
    writer.add(first.atoms, {series.constant(), order, start, first.improper ? 1 : 0});
    model.has_term[first.improper ? term::improper : term::dihedral] = true;
  }
  writer.finish();
}

void add_cross_terms(const System& system, Model& model) {
  TupleWriter<CrossTerm> writer(model);
  Interner distinct;
  constexpr int unseen = -2, flat = -1;
  std::vector<int> starts(system.correction_maps.size(), unseen);
  for (const System::CrossTerm& cross_term : system.cross_terms) {
    const System::CorrectionMap& map = system.correction_maps[cross_term.map];
    int& start = starts[cross_term.map];
    if (start == unseen) {
      start = distinct.add_all(map.energy).index([&] {
        if (std::ranges::all_of(map.energy, [](double energy) { return energy == 0; })) return flat;
        return append_all(model.coefficients, bicubic_cells(map));
      });
    }
    if (start == flat) continue;
    writer.add(cross_term.atoms, {map.size, start});
    model.has_term[term::cmap] = true;
  }
  writer.finish();
}

void add_pairs(const System& system, Model& model) {
  TupleWriter<ModifiedExclusion> writer(model);
  for (const System::Pair& pair : system.pairs) {
    if (pair.charge_product == 0 && pair.lj.c6 == 0 && pair.lj.c12 == 0) continue;
    writer.add(pair.atoms, {narrow(units::coulomb * pair.charge_product), narrow(pair.lj.c6), narrow(pair.lj.c12), 0});
    model.has_term[term::coulomb14] = model.has_term[term::lj14] = true;
  }
  writer.finish();
}

/// The atoms of a water or a star cannot part, so their exclusions need no tuples.
void add_exclusions(std::span<const Membership> members, Model& model) {
  constexpr int kind = TupleKinds::index<Exclusion>;
  std::get<kind>(model.parameters).emplace_back();
  for (int atom = 0; atom < model.atoms(); ++atom) {
    const Species& species = model.species[model.species_of_atom[atom]];
    const GroupShape shape = model.group_types[species.group_type].shape;
    const bool compact = shape == GroupShape::water || shape == GroupShape::star;
    for (const int offset : std::span(model.exclusion_offsets).subspan(species.first_exclusion, species.exclusions)) {
      const int partner = atom + offset;
      if (partner < atom || (compact && members[partner].group == members[atom].group)) continue;
      append_all(model.tuples[kind], std::array{atom, partner, 0});
    }
  }
}

}  // namespace

void add_tuples(const System& system, const Rigidity& rigidity, std::span<const Membership> members, Model& model) {
  add_bonds(system, rigidity, model);
  add_harmonic_angles<Angle>(system.angles, term::angle, rigidity, model);
  add_harmonic_angles<Improper>(system.impropers, term::improper, rigidity, model);
  add_cross_terms(system, model);  // first in the table, so that each cell fills one cache line
  add_dihedrals(system, model);
  add_pairs(system, model);
  add_exclusions(members, model);
}

}  // namespace tessera::compile
