#include "src/formats/charmm/topology.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/bonded/forms/angle.hpp"
#include "core/bonded/forms/bond.hpp"
#include "core/bonded/forms/cross_term.hpp"
#include "core/bonded/forms/dihedral.hpp"
#include "core/bonded/forms/improper.hpp"
#include "core/bonded/forms/pair14.hpp"
#include "core/bonded/forms/urey_bradley.hpp"
#include "core/numeric/units.hpp"
#include "src/formats/bond_graph.hpp"
#include "src/formats/charmm/lone_pairs.hpp"
#include "src/formats/charmm/psf.hpp"
#include "src/formats/charmm/stream.hpp"
#include "src/formats/waters.hpp"

namespace tessera::charmm {
namespace {

using units::angstrom, units::degree, units::kcal;

/// CHARMM writes U = K x^2, with K in kcal/mol.
constexpr double per_radian2 = 2 * kcal, per_angstrom2 = per_radian2 / (angstrom * angstrom);

/// From the depth of the well in kcal/mol and its position in angstroms.
System::LennardJones lennard_jones(double depth, double minimum) {
  const double epsilon = std::abs(depth) * kcal, r6 = std::pow(minimum * angstrom, 6);
  return {2 * epsilon * r6, epsilon * r6 * r6};
}

class Assembler {
 public:
  Assembler(const Source& source, Psf psf, Parameters& parameters)
      : file_(source.name), psf_(std::move(psf)), system_(psf_.system), parameters_(parameters) {}

  System assemble() {
    resolve_types();
    add_water_sites();
    hosts_ = lone_pair_hosts(system_, {file_});
    add_bonds_and_angles();
    add_torsions();
    add_cross_terms();
    for (int a = 0; a < system_.lj_types; ++a) {
      for (int b = 0; b < system_.lj_types; ++b) system_.lj.push_back(between(a, b, false));
    }
    add_exclusions_and_pairs();
    find_waters_by_mass(system_);
    system_.family = Family::charmm;
    system_.preferences = {.lj_modifier = LjModifier::force_switch,
                           .cutoff = 1.2,
                           .switch_distance = 1.0,
                           .dispersion_correction = false,
                           .source = "CHARMM force fields expect it"};
    return std::move(system_);
  }

 private:
  struct Type {
    std::string name;
    int index;  // in the parameters
    const Entry* nonbonded;
  };

  /// Distributions reuse numbers from file to file, so the mass decides between candidates.
  std::string name_of(const Psf::Type& type) const {
    const std::optional<int> number = parse_integer(type.name);
    if (!number || parameters_.mass(type.name)) return type.name;
    std::vector<Parameters::Mass> candidates = parameters_.numbered(*number);
    const Place place{file_, type.line};
    if (candidates.empty()) {
      place.fail(fmt::format("no MASS record names type {} of {}; give the topology file that the PSF was built from",
                             *number, describe_atom(system_, type.first_atom)));
    }
    if (candidates.size() > 1) {
      const double mass = system_.atoms[type.first_atom].mass;
      std::erase_if(candidates, [&](const Parameters::Mass& entry) { return std::abs(entry.mass - mass) > 0.01; });
    }
    if (candidates.size() != 1) place.fail(fmt::format("MASS records give type {} several names", *number));
    return candidates[0].name;
  }

  void resolve_types() {
    if (psf_.types.size() > max_lj_types) Place{file_}.fail(fmt::format("has more than {} atom types", max_lj_types));
    std::vector<std::optional<double>> masses;
    for (const Psf::Type& listed : psf_.types) {
      const std::string name = name_of(listed);
      types_.push_back({name, parameters_.type(name), nullptr});
      const Entry& entry = require(Section::nonbonded, "NONBONDED", Psf::Tuple<1>{{listed.first_atom}, listed.line});
      const std::vector<double>& p = entry.values();
      if (p[1] > 0 || (p.size() > 3 && p[4] > 0)) {
        entry.place.fail("a positive well depth, which selects Slater and Kirkwood's formula, is not supported");
      }
      types_.back().nonbonded = &entry;
      masses.push_back(parameters_.mass(name));
    }
    system_.lj_types = static_cast<int>(types_.size());
    for (System::Atom& atom : system_.atoms) {
      const std::optional<double> mass = masses[atom.lj_type];  // as it was before any repartitioning
      const bool named = types_[atom.lj_type].name.starts_with('H') && atom.mass < 7;
      atom.hydrogen = atom.mass > 0 && (mass ? *mass < 3.5 : named || atom.mass < 1.1);
    }
  }

  template <std::size_t Arity>
  const Entry& require(Section section, std::string_view kind, const Psf::Tuple<Arity>& tuple) {
    std::array<int, Arity> types{};
    for (std::size_t n = 0; n < Arity; ++n) types[n] = type_of(tuple.atoms[n]).index;
    if (const Entry* entry = use(section, types)) return *entry;
    std::vector<std::string> names, atoms;
    for (const int atom : tuple.atoms) {
      names.push_back(type_of(atom).name);
      atoms.push_back(describe_atom(system_, atom));
    }
    Place{file_, tuple.line}.fail(
        fmt::format("no {} parameters for types {}: {}", kind, fmt::join(names, " "), fmt::join(atoms, ", ")));
  }

  /// Finds an entry, and reports once if it overrode another.
  const Entry* use(Section section, std::span<const int> types) {
    const Entry* entry = parameters_.find(section, types);
    if (entry != nullptr && entry->malformed) fail_malformed(section, entry->place);
    if (entry == nullptr || !entry->overrides() || !reported_.insert(entry).second) return entry;
    const std::string earlier = entry->replaced_place.text();
    if (entry->replaced_unordered) {
      entry->place.fail(fmt::format("differs from {}; name the files that you want instead of their folder", earlier));
    }
    system_.notes.push_back(fmt::format("{}: overrides the parameters at {}", entry->place.text(), earlier));
    return entry;
  }

  const Type& type_of(int atom) const { return types_[system_.atoms[atom].lj_type]; }

  /// NAMD's four-site waters have no lone-pair record. The site lies on the bisector, at the length of its bond.
  void add_water_sites() {
    for (const auto& [bond, site] : unlisted_water_sites(psf_)) {
      const double length = require(Section::bonds, "bond", bond).values()[1] * angstrom;
      system_.sites.push_back({site.atom, site.parents, {SiteKind::fixed_distance, {0.5, 0.5, length}}});
    }
  }

  void add_bonds_and_angles() {
    for (const Psf::Tuple<2>& bond : psf_.bonds) {
      const auto [a, b] = bond.atoms;
      if (hosts_[a] == b || hosts_[b] == a) continue;  // a lone pair's distance from its host cannot change
      const std::vector<double>& p = require(Section::bonds, "bond", bond).values();
      system_.terms.of<Bond>().push_back({bond.atoms, p[0] * per_angstrom2, p[1] * angstrom});
    }
    for (const Psf::Tuple<3>& angle : psf_.angles) {
      const Entry& entry = require(Section::angles, "angle", angle);
      const std::vector<double>& p = entry.values();
      if (p[0] < 0) entry.place.fail("a negative force constant, which selects a cosine angle, is not supported");
      system_.terms.of<Angle>().push_back({angle.atoms, p[0] * per_radian2, p[1] * degree});
      if (p.size() > 2 && p[2] != 0) {
        system_.terms.of<UreyBradley>().push_back(
            {{angle.atoms[0], angle.atoms[2]}, p[2] * per_angstrom2, p[3] * angstrom});
      }
    }
  }

  void add_torsions() {
    for (const bool improper : {false, true}) {
      std::array<int, 4> previous{};
      for (const Psf::Tuple<4>& torsion : improper ? psf_.impropers : psf_.dihedrals) {
        // X-PLOR lists a dihedral once for each of its terms, all of which one look-up finds.
        if (std::exchange(previous, torsion.atoms) == torsion.atoms && !improper) continue;
        const Entry& entry = improper ? require(Section::impropers, "improper", torsion)
                                      : require(Section::dihedrals, "dihedral", torsion);
        for (const std::vector<double>& p : entry.terms) {
          if (p[0] == 0) continue;
          if (p[1] == 0) {
            system_.terms.of<Improper>().push_back({torsion.atoms, p[0] * per_radian2, p[2] * degree});
          } else {
            system_.terms.of<Dihedral>().push_back(
                {torsion.atoms, p[0] * kcal, p[2] * degree, static_cast<int>(p[1]), improper});
          }
        }
      }
    }
  }

  void add_cross_terms() {
    std::map<const Entry*, int> maps;
    for (const Psf::Tuple<8>& term : psf_.cross_terms) {
      const Entry& entry = require(Section::cmap, "CMAP", term);
      const auto [map, added] = maps.try_emplace(&entry, maps.size());
      system_.terms.of<CrossTerm>().push_back({term.atoms, map->second});
      if (!added) continue;
      const std::vector<double>& p = entry.values();
      system_.correction_maps.push_back({static_cast<int>(p[0]), {p.begin() + 1, p.end()}});
      for (double& energy : system_.correction_maps.back().energy) energy *= kcal;
    }
  }

  /// Values for 1-4 pairs follow the plain ones, and default to them.
  System::LennardJones between(int a, int b, bool one_four) {
    if (const Entry* fix = use(Section::nbfix, std::array{types_[a].index, types_[b].index})) {
      const std::vector<double>& p = fix->values();
      const std::size_t first = one_four ? p.size() - 2 : 0;
      return lennard_jones(p[first], p[first + 1]);
    }
    const auto own = [&](int type) {
      const std::span<const double> p = types_[type].nonbonded->values();
      return one_four ? p.last(2) : p.subspan(1, 2);
    };
    return lennard_jones(std::sqrt(own(a)[0] * own(b)[0]), own(a)[1] + own(b)[1]);
  }

  /// The one value of an option in the blocks that define these types.
  template <class Value>
  Value common(std::optional<Value> Block::*option, std::string_view name, Value absent,
               const std::set<int>& types) const {
    const Entry* stating = nullptr;
    for (const int type : types) {
      const Entry* entry = types_[type].nonbonded;
      if (!(entry->block.*option)) continue;
      if (stating != nullptr && stating->block.*option != entry->block.*option) {
        entry->place.fail(fmt::format("{} is {} here, but {} for {}", name, *(entry->block.*option),
                                      *(stating->block.*option), stating->place.text()));
      }
      stating = entry;
    }
    return stating != nullptr ? *(stating->block.*option) : absent;
  }

  void add_exclusions_and_pairs() {
    constexpr int one_four = 3, scaled_one_four = 5;
    const std::vector<NearPair> near = pairs_with_lone_pairs(one_four, psf_.bonds, hosts_, {file_});
    // Water and ions have no 1-4 pairs, so their file's options do not count against a solute's.
    std::set<int> bonded_types, one_four_types;
    for (const NearPair& pair : near) {
      for (const int atom : pair.atoms) {
        (pair.bonds == one_four ? one_four_types : bonded_types).insert(system_.atoms[atom].lj_type);
      }
    }
    const int nbxmod =
        common(&Block::nbxmod, "nbxmod", scaled_one_four, one_four_types.empty() ? bonded_types : one_four_types);
    const double e14fac = common(&Block::e14fac, "e14fac", 1.0, one_four_types);

    std::set<std::array<int, 2>> listed;
    for (const auto [a, b] : system_.exclusions) listed.insert({std::min(a, b), std::max(a, b)});
    for (const NearPair& pair : near) {
      if (pair.bonds >= nbxmod) continue;
      system_.exclusions.push_back(pair.atoms);
      if (pair.bonds != one_four || nbxmod != scaled_one_four || listed.contains(pair.atoms)) continue;
      const System::Atom &a = system_.atoms[pair.atoms[0]], &b = system_.atoms[pair.atoms[1]];
      system_.terms.of<Pair14>().push_back(
          {pair.atoms, e14fac * a.charge * b.charge, between(a.lj_type, b.lj_type, true)});
    }
  }

  std::string_view file_;
  Psf psf_;
  System& system_;
  Parameters& parameters_;
  std::vector<Type> types_;
  std::vector<int> hosts_;
  std::set<const Entry*> reported_;
};

}  // namespace

System read_topology(const Source& source, const TopologyInput& input) {
  return parse_topology(source, input, Includes());
}

System parse_topology(const Source& source, const TopologyInput& input, Includes includes) {
  Psf psf = parse_psf(source);
  if (input.parameters.empty()) {
    Place{source.name}.fail("a PSF holds no parameters; name their files or their folder with --parameters");
  }
  Parameters parameters;
  StreamReader reader(parameters, includes, psf.system.notes);
  for (const std::filesystem::path& path : input.parameters) reader.read(path);
  return Assembler(source, std::move(psf), parameters).assemble();
}

}  // namespace tessera::charmm
