// CHARMM parameters in the units of their files, and look-up in them.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "src/formats/text.hpp"

namespace tessera::charmm {

enum class Section : std::uint8_t { atoms, bonds, angles, dihedrals, impropers, cmap, nonbonded, nbfix };

/// One parameter block of a file.
struct Block {
  int number = 0;
  bool unordered = false;  // of a folder's main parameter files, none of which takes precedence
  std::optional<double> e14fac;
  std::optional<int> nbxmod;
};

struct Entry {
  /// The numbers on each line. Only a dihedral has several lines.
  std::vector<std::vector<double>> terms;
  Place place;
  Block block;
  bool malformed = false;  // an error only if the entry is needed, since a folder holds much that is not
  /// What an earlier line or block gave for the same types.
  std::vector<std::vector<double>> replaced_terms;
  Place replaced_place;
  bool replaced_unordered = false;

  const std::vector<double>& values() const { return terms[0]; }
  bool overrides() const { return !replaced_terms.empty() && replaced_terms != terms; }
};

/// Throws the error of a malformed line.
[[noreturn]] void fail_malformed(Section section, const Place& place);

/// Its places view the names of the files, which must outlive it.
class Parameters {
 public:
  using Fields = std::span<const std::string_view>;
  struct Mass {
    std::string name;
    double mass;
  };

  Parameters() { type("X"); }

  /// A MASS record, of a topology or a parameter block.
  void read_mass(Fields fields, const Place& place);
  void read(Section section, Fields fields, const Place& place, const Block& block);
  /// Fails if a CMAP grid is not complete.
  void end_section() const;

  /// The index of a type, whether or not it has parameters.
  int type(std::string_view name);
  /// What MASS records give under this number.
  std::vector<Mass> numbered(int number) const;
  std::optional<double> mass(std::string_view name) const;
  /// The entry for these types in either direction, or null. Dihedrals and impropers may match wildcards.
  const Entry* find(Section section, std::span<const int> types) const;

 private:
  using Key = std::pair<Section, std::array<int, 8>>;

  static Key key(Section section, std::span<const int> types);
  Entry& store(const Key& key, std::vector<double> values, const Place& place, const Block& block);
  void read_grid_values(Fields fields, const Place& place);

  std::map<std::string, int, std::less<>> types_;
  std::map<std::string, double, std::less<>> masses_;
  std::map<std::pair<int, std::string>, double> numbered_;
  std::map<Key, Entry> entries_;
  Entry* open_grid_ = nullptr;  // its values are the size and then the grid
};

}  // namespace tessera::charmm
