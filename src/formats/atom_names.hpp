// The names and residues that coordinate files give to a system whose topology has none.
#pragma once

#include <string>
#include <string_view>

#include "core/system/system.hpp"

namespace tessera {

/// Collects the names of a file's atoms in `coordinates`, and groups the atoms into residues.
class NameCollector {
 public:
  /// A residue's columns in the file. It views the file.
  struct Residue {
    std::string_view number, name, segment;
    char chain = ' ', insertion = ' ';

    bool operator==(const Residue&) const = default;
  };

  /// The format's decimal residue numbers end below `modulus`. Where a file goes on in another spelling, such as
  /// hexadecimal, its residues are numbered by counting.
  NameCollector(Coordinates& coordinates, int modulus) : coordinates_(coordinates), modulus_(modulus) {}

  void add(std::string_view atom, const Residue& residue);
  /// The next atom starts a residue even if its columns are those of the last.
  void end_residue() { open_ = false; }

 private:
  int number_of(std::string_view text) const;

  Coordinates& coordinates_;
  int modulus_;
  Residue last_;
  bool open_ = false;
};

/// Gives the system the names and residues of a coordinate file or checkpoint with as many atoms, if that has any.
void take_names(System& system, const Coordinates& from, std::string_view file);

/// The system's names and residues, as a checkpoint keeps them for `take_names` in later stages.
std::string store_names(const System& system);

}  // namespace tessera
