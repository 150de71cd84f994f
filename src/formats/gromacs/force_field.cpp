#include "src/formats/gromacs/force_field.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tessera::gromacs {
namespace {

constexpr int periodic = 1, harmonic_improper = 2, periodic_multiple = 9;

int arity(Table table) { return table == Table::dihedrals ? 4 : table == Table::angles ? 3 : 2; }

/// The same for both directions, and for the two functions that share their entries.
std::tuple<Table, int, TypeKey> entry_key(Table table, int function, const TypeKey& types) {
  TypeKey reversed = types;
  std::reverse(reversed.begin(), reversed.begin() + arity(table));
  if (table == Table::dihedrals && function == periodic_multiple) function = periodic;
  return {table, function, std::min(types, reversed)};
}

bool is_particle_type(std::string_view field) {
  return field.size() == 1 && std::string_view("ANSBVDansbvd").find(field[0]) != std::string_view::npos;
}

int combination_rule(const Record& defaults) {
  constexpr std::array<std::string_view, 3> names = {"GEOMETRIC", "ARITHMETIC", "GEOMSIGEPS"};
  for (int rule = 1; rule <= std::ssize(names); ++rule) {
    if (upper_case(defaults[1]) == names.at(rule - 1) || parse_integer(defaults[1]) == rule) return rule;
  }
  defaults.place.fail("expected a combination rule (1 to 3, Geometric, Arithmetic or GeomSigEps), found " +
                      in_quotes(defaults[1]));
}

}  // namespace

ForceField::ForceField(std::vector<std::string>& notes) : notes_(&notes) { bonded_type("X"); }

void ForceField::read_defaults(const Record& record) {
  if (defaults_.combination_rule != 0)
    record.place.fail("a second line of [ defaults ]; are two force fields included?");
  const std::string function = upper_case(record[0]);
  if (function == "2" || function == "BUCKINGHAM") record.place.fail("the Buckingham potential is not supported");
  if (function != "1" && function != "LJ") record.place.fail("unknown nonbonded function " + in_quotes(record[0]));
  defaults_.combination_rule = combination_rule(record);
  defaults_.generate_pairs = upper_case(record[2]).starts_with('Y');
  const std::vector<double> numbers = record.parameters(3);
  if (!numbers.empty()) defaults_.fudge_lj = numbers[0];
  if (numbers.size() > 1) defaults_.fudge_qq = numbers[1];
  if (numbers.size() > 2 && numbers[2] != 12) {
    record.place.fail("a repulsion with a power other than 12 is not supported");
  }
}

void ForceField::read_atom_type(const Record& record) {
  // The bonded type and the atomic number are each optional, so the particle type anchors the columns.
  const std::size_t particle = is_particle_type(record[5]) ? 5 : is_particle_type(record[3]) ? 3 : 4;
  if (!is_particle_type(record[particle])) {
    record.place.fail("expected an atom type's name, mass, charge, particle type and two Lennard-Jones parameters");
  }
  const bool has_number = particle == 5 || (particle == 4 && parse_integer(record[1]));
  const bool has_bonded_type = particle == 5 || (particle == 4 && !has_number);
  const AtomType type{std::string(record[0]),
                      bonded_type(record[has_bonded_type ? 1 : 0]),
                      has_number ? record.integer(particle - 3, "an atomic number") : 0,
                      record.real(particle - 2, "a mass"),
                      record.real(particle - 1, "a charge"),
                      upper_case(record[particle])[0],
                      record.real(particle + 1, "sigma or C6"),
                      record.real(particle + 2, "epsilon or C12")};
  const auto [index, added] = atom_type_indices_.emplace(type.name, atom_types_.size());
  if (added) {
    atom_types_.push_back(type);
    return;
  }
  AtomType& old = atom_types_[index->second];
  const auto values = [](const AtomType& t) { return std::tie(t.bonded_type, t.mass, t.charge, t.v, t.w); };
  if (values(old) != values(type)) {
    notes_->push_back(fmt::format("{}: replaces the earlier atom type {}", record.place.text(), in_quotes(type.name)));
  }
  old = type;
}

void ForceField::read_type_entry(Table table, const Record& record) {
  const bool two_names = table == Table::dihedrals && record[2].size() == 1 && parse_integer(record[2]);
  const int names = two_names ? 2 : arity(table);
  const int function = record.integer(names, "a function number");
  const bool by_atom_type = table == Table::pairs || table == Table::nonbonded;
  TypeKey types{};
  for (int n = 0; n < names; ++n) {
    types[n] = by_atom_type ? find_atom_type(record[n], record.place) : bonded_type(record[n]);
  }
  if (two_names && function == harmonic_improper) {
    types = {types[0], wildcard, wildcard, types[1]};
  } else if (two_names) {
    types = {wildcard, types[0], types[1], wildcard};
  }
  std::vector<double> values = record.parameters(names + 1);
  if (values.empty()) record.refuse_remark(names + 1, 1);
  if (by_atom_type && function != 1) {
    record.place.fail(fmt::format("pair parameters of function {} are not supported", function));
  }
  if (by_atom_type && values.size() < 2) record.place.fail("expected two Lennard-Jones parameters");
  store(table, function, types, std::move(values), record.place);
}

void ForceField::store(Table table, int function, const TypeKey& types, std::vector<double> values,
                       const Place& place) {
  constexpr std::size_t max_terms = 64;
  const int order = static_cast<int>(entries_.size());
  TypeEntry& entry = entries_.try_emplace(entry_key(table, function, types), TypeEntry{types, {}, order}).first->second;
  const bool multiple = table == Table::dihedrals && function == periodic_multiple;
  if (std::ranges::find(entry.terms, values) != entry.terms.end() && (multiple || entry.terms.size() == 1)) return;
  if (!entry.terms.empty() && !multiple) {
    notes_->push_back(place.text() + ": replaces earlier parameters for the same types");
    entry.terms.clear();
  }
  if (!entry.terms.empty() && &entry != last_periodic_) {
    place.fail("these dihedral types already have other terms; the lines of one dihedral must be adjacent");
  }
  if (entry.terms.size() == max_terms) place.fail(fmt::format("a dihedral has more than {} terms", max_terms));
  entry.terms.push_back(std::move(values));
  if (multiple || (table == Table::dihedrals && function == periodic)) last_periodic_ = &entry;
}

void ForceField::read_cmap_type(const Record& record) {
  constexpr std::size_t max_variants = 1024;
  if (record.integer(5, "a function number") != 1) record.place.fail("a CMAP type must have function 1");
  CmapType type;
  std::array<int, 5> types{};
  for (std::size_t n = 0; n < types.size(); ++n) {
    std::string_view name = record[n];  // TYPE or TYPE-RESIDUE
    if (const std::size_t dash = name.rfind('-'); dash != std::string_view::npos && !bonded_indices_.contains(name)) {
      if (name.substr(dash + 1) != "*") type.residues[n] = name.substr(dash + 1);
      name = name.substr(0, dash);
    }
    types[n] = bonded_type(name);
  }
  const int size = record.integer(6, "a grid size");
  if (size < 4 || size != record.integer(7, "a grid size")) {
    record.place.fail("a CMAP grid must be square, with at least 4 points a side");
  }
  type.map = {size, record.parameters(8)};
  if (std::ssize(type.map.energy) != std::int64_t{size} * size) {
    record.refuse_remark(8 + type.map.energy.size(), 1);
    record.place.fail(fmt::format("a CMAP grid of {0} by {0} points has {1} values", size, type.map.energy.size()));
  }
  std::vector<int>& variants = cmaps_by_types_[types];
  for (const int earlier : variants) {
    if (cmap_types_[earlier].residues != type.residues) continue;
    if (cmap_types_[earlier].map.energy != type.map.energy) record.place.fail("these types already have another CMAP");
    return;
  }
  if (variants.size() == max_variants) record.place.fail(fmt::format("over {} CMAPs share their types", max_variants));
  variants.push_back(static_cast<int>(cmap_types_.size()));
  cmap_types_.push_back(std::move(type));
}

int ForceField::bonded_type(std::string_view name) {
  const auto [index, added] = bonded_indices_.emplace(name, bonded_names_.size());
  if (added) bonded_names_.emplace_back(name);
  return index->second;
}

int ForceField::find_atom_type(std::string_view name, const Place& place) const {
  const auto found = atom_type_indices_.find(name);
  if (found == atom_type_indices_.end()) place.fail("unknown atom type " + in_quotes(name));
  return found->second;
}

const TypeEntry* ForceField::find_exact(Table table, int function, const TypeKey& types) const {
  const auto found = entries_.find(entry_key(table, function, types));
  return found == entries_.end() ? nullptr : &found->second;
}

const TypeEntry* ForceField::find(Table table, int function, const TypeKey& types) const {
  if (table != Table::dihedrals) return find_exact(table, function, types);
  const auto [match, added] = dihedral_matches_.emplace(entry_key(table, function, types), nullptr);
  const TypeEntry*& best = match->second;
  const auto rank = [](const TypeEntry* entry) {
    return std::pair(std::ranges::count(entry->types, wildcard), entry->order);
  };
  for (unsigned mask = 0; added && mask < 16; ++mask) {
    TypeKey pattern = types;
    for (unsigned n = 0; n < pattern.size(); ++n) {
      if (((mask >> n) & 1U) != 0) pattern[n] = wildcard;
    }
    const TypeEntry* entry = find_exact(table, function, pattern);
    if (entry != nullptr && (best == nullptr || rank(entry) < rank(best))) best = entry;
  }
  return best;
}

std::optional<int> ForceField::find_cmap(const std::array<int, 5>& bonded_types,
                                         const std::array<std::string_view, 5>& residues) const {
  const auto variants = cmaps_by_types_.find(bonded_types);
  if (variants == cmaps_by_types_.end()) return std::nullopt;
  const auto allows = [](const std::string& wanted, std::string_view name) { return wanted.empty() || wanted == name; };
  for (const int index : variants->second) {
    if (std::ranges::equal(cmap_types_[index].residues, residues, allows)) return index;
  }
  return std::nullopt;
}

System::LennardJones ForceField::lennard_jones(double v, double w) const {
  if (defaults_.combination_rule == 1) return {v, w};
  const double sigma6 = std::pow(v, 6);
  return {v < 0 ? 0 : 4 * w * sigma6, 4 * w * sigma6 * sigma6};  // a negative sigma turns dispersion off
}

System::LennardJones ForceField::between(int type_a, int type_b) const {
  if (const TypeEntry* entry = find_exact(Table::nonbonded, 1, {type_a, type_b})) {
    return lennard_jones(entry->terms[0][0], entry->terms[0][1]);
  }
  const AtomType &a = atom_types_[type_a], &b = atom_types_[type_b];
  const double v =
      defaults_.combination_rule == 2 ? (std::abs(a.v) + std::abs(b.v)) / 2 : std::sqrt(std::abs(a.v * b.v));
  return lennard_jones(a.v < 0 || b.v < 0 ? -v : v, std::sqrt(a.w * b.w));
}

std::optional<System::LennardJones> ForceField::pair_between(int type_a, int type_b) const {
  if (const TypeEntry* entry = find_exact(Table::pairs, 1, {type_a, type_b})) {
    return lennard_jones(entry->terms[0][0], entry->terms[0][1]);
  }
  if (!defaults_.generate_pairs) return std::nullopt;
  const System::LennardJones full = between(type_a, type_b);
  return System::LennardJones{defaults_.fudge_lj * full.c6, defaults_.fudge_lj * full.c12};
}

bool ForceField::are_alike(int type_a, int type_b) const {
  if (type_a == type_b) return true;
  if (atom_types_[type_a].atomic_number != atom_types_[type_b].atomic_number) return false;
  for (int other = 0; other < std::ssize(atom_types_); ++other) {
    const System::LennardJones a = between(type_a, other), b = between(type_b, other);
    if (a.c6 != b.c6 || a.c12 != b.c12) return false;
  }
  return true;
}

}  // namespace tessera::gromacs
