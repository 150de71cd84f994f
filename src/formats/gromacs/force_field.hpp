// The parameter sections of a GROMACS topology, and look-up in them by grompp's rules.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "core/system/system.hpp"
#include "src/formats/gromacs/record.hpp"

namespace tessera::gromacs {

struct Defaults {
  int combination_rule = 0;  // zero until the section is read
  bool generate_pairs = false;
  double fudge_lj = 1, fudge_qq = 1;
};

struct AtomType {
  std::string name;
  int bonded_type = 0;
  int atomic_number = 0;  // zero or less if unknown
  double mass = 0, charge = 0;
  char particle = 'A';
  double v = 0, w = 0;  // C6 and C12, or sigma and epsilon
};

enum class Table : std::uint8_t { bonds, constraints, angles, dihedrals, pairs, nonbonded };

/// Bonded types, or atom types for pairs and nonbonded entries. Unused places are zero.
using TypeKey = std::array<int, 4>;

struct TypeEntry {
  TypeKey types;                           // in the order written
  std::vector<std::vector<double>> terms;  // several only for dihedrals of function 9
  int order = 0;                           // breaks ties between wildcard entries
};

struct CmapType {
  std::array<std::string, 5> residues;  // empty for any
  System::CorrectionMap map;
};

class ForceField {
 public:
  /// The bonded type "X".
  static constexpr int wildcard = 0;

  explicit ForceField(std::vector<std::string>& notes);

  void read_defaults(const Record& record);
  void read_atom_type(const Record& record);
  void read_type_entry(Table table, const Record& record);
  void read_cmap_type(const Record& record);

  const Defaults& defaults() const { return defaults_; }
  const AtomType& atom_type(int index) const { return atom_types_[index]; }
  bool has_atom_type(std::string_view name) const { return atom_type_indices_.contains(name); }
  int find_atom_type(std::string_view name, const Place& place) const;
  const std::string& bonded_name(int bonded_type) const { return bonded_names_[bonded_type]; }

  /// The entry for these types in either direction, or null. For dihedrals it is the first with the fewest wildcards.
  const TypeEntry* find(Table table, int function, const TypeKey& types) const;
  /// The index of the first map that matches.
  std::optional<int> find_cmap(const std::array<int, 5>& bonded_types,
                               const std::array<std::string_view, 5>& residues) const;
  const System::CorrectionMap& cmap(int index) const { return cmap_types_[index].map; }

  /// From two parameters, whose meaning the combination rule decides.
  System::LennardJones lennard_jones(double v, double w) const;
  System::LennardJones between(int type_a, int type_b) const;
  std::optional<System::LennardJones> pair_between(int type_a, int type_b) const;
  /// Whether two types have one element, and the same Lennard-Jones terms with every type.
  bool are_alike(int type_a, int type_b) const;

 private:
  using EntryKey = std::tuple<Table, int, TypeKey>;

  int bonded_type(std::string_view name);
  const TypeEntry* find_exact(Table table, int function, const TypeKey& types) const;
  void store(Table table, int function, const TypeKey& types, std::vector<double> values, const Place& place);

  std::vector<std::string>* notes_;
  Defaults defaults_;
  std::vector<AtomType> atom_types_;
  std::vector<std::string> bonded_names_;
  std::map<std::string, int, std::less<>> atom_type_indices_, bonded_indices_;
  std::map<EntryKey, TypeEntry> entries_;
  const TypeEntry* last_periodic_ = nullptr;
  mutable std::map<EntryKey, const TypeEntry*> dihedral_matches_;  // entries are complete before the first look-up
  std::vector<CmapType> cmap_types_;
  std::map<std::array<int, 5>, std::vector<int>> cmaps_by_types_;
};

}  // namespace tessera::gromacs
