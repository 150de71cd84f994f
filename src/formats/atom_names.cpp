#include "src/formats/atom_names.hpp"

#include <fmt/format.h>

#include <iterator>
#include <limits>

#include "src/formats/text.hpp"

namespace tessera {
namespace {

// Stored names are lines. One that starts with 'R' opens a residue: its chain, its insertion code and its number,
// followed by a line for its name and one for its segment. One that starts with 'A' names the next atom.
constexpr char residue_mark = 'R', atom_mark = 'A';

void restore_names(System& system, std::string_view stored, std::string_view file) {
  const auto fail = [&] { Place{file}.fail("the atom names in the checkpoint are damaged"); };
  system.residues.clear();
  std::size_t atom = 0;
  for (LineCursor lines({file}, stored); lines.next();) {
    const std::string_view line = lines.current();
    if (line.starts_with(residue_mark) && line.size() > 3) {
      const int number = lines.integer(line.substr(3), "a residue number");
      const std::string name(lines.require("a residue's name")), segment(lines.require("a segment"));
      system.residues.push_back({name, segment, number, line[1], line[2]});
      continue;
    }
    if (!line.starts_with(atom_mark) || system.residues.empty() || atom == system.atoms.size()) fail();
    system.atoms[atom].name = line.substr(1);
    system.atoms[atom++].residue = static_cast<int>(system.residues.size()) - 1;
  }
  if (atom != system.atoms.size()) fail();
}

}  // namespace

void NameCollector::add(std::string_view atom, const Residue& residue) {
  if (!open_ || residue != last_) {
    coordinates_.residues.push_back({std::string(residue.name), std::string(residue.segment), number_of(residue.number),
                                     residue.chain, residue.insertion});
    last_ = residue;
    open_ = true;
  }
  coordinates_.names.emplace_back(atom);
  coordinates_.residue_of_atom.push_back(static_cast<int>(coordinates_.residues.size()) - 1);
}

int NameCollector::number_of(std::string_view text) const {
  const int last = coordinates_.residues.empty() ? 0 : coordinates_.residues.back().number;
  const int next = last < std::numeric_limits<int>::max() ? last + 1 : 1;
  const std::optional<int> number = parse_integer(text);
  if (!number) return next;  // letters or asterisks
  const bool wrapped_or_hexadecimal = *number == next % modulus_ || text == fmt::format("{:x}", next);
  return next >= modulus_ && wrapped_or_hexadecimal ? next : *number;
}

void take_names(System& system, const Coordinates& from, std::string_view file) {
  if (!from.stored_names.empty()) {
    restore_names(system, from.stored_names, file);
  } else if (!from.residues.empty()) {
    system.residues = from.residues;
    for (std::size_t atom = 0; atom < system.atoms.size(); ++atom) {
      system.atoms[atom].name = from.names.at(atom);
      system.atoms[atom].residue = from.residue_of_atom.at(atom);
    }
  } else {
    return;
  }
  system.unnamed = false;
}

std::string store_names(const System& system) {
  std::string stored;
  int current = -1;
  for (const System::Atom& atom : system.atoms) {
    if (atom.residue != current) {
      current = atom.residue;
      const System::Residue& residue = system.residues[current];
      fmt::format_to(std::back_inserter(stored), "{}{}{}{}\n{}\n{}\n", residue_mark, residue.chain, residue.insertion,
                     residue.number, residue.name, residue.segment);
    }
    fmt::format_to(std::back_inserter(stored), "{}{}\n", atom_mark, atom.name);
  }
  return stored;
}

}  // namespace tessera
